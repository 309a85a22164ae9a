"""One's own account. A token may read it and be revoked, so a leaked one takes nothing over."""

from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from reviewapp.accounts import services
from reviewapp.accounts.access import ChangedInPerson
from reviewapp.accounts.services import signed_in
from reviewapp.web.api import Shape, validated


class Profile(Shape):
    username = serializers.CharField(read_only=True)
    name = serializers.CharField(max_length=150)
    email = serializers.EmailField(allow_blank=True, max_length=254)


class ProfileView(APIView):
    permission_classes = [ChangedInPerson]

    @extend_schema(responses=Profile)
    def get(self, request: Request) -> Response:
        """Who is signed in."""
        return Response(Profile(request.user).data)

    @extend_schema(request=Profile, responses=Profile)
    def put(self, request: Request) -> Response:
        """Change one's name or email address."""
        services.update_profile(user=signed_in(request), **validated(Profile, request.data))
        return self.get(request)


class SingleSignOnView(APIView):
    permission_classes = [ChangedInPerson]

    @extend_schema(responses={204: None})
    def delete(self, request: Request) -> Response:
        """Stop signing in through the hospital's provider."""
        services.unlink_identities(user=signed_in(request))
        return Response(status=204)


class Token(Shape):
    id = serializers.IntegerField(read_only=True)
    name = serializers.CharField(max_length=80)
    token = serializers.CharField(read_only=True)


class TokensView(APIView):
    permission_classes = [ChangedInPerson]

    @extend_schema(request=Token, responses={201: Token})
    def post(self, request: Request) -> Response:
        """Make a token for scripts. It is shown only here."""
        token, secret = services.create_token(
            user=signed_in(request), **validated(Token, request.data)
        )
        return Response({"id": token.pk, "name": token.name, "token": secret}, status=201)


class TokenView(APIView):
    @extend_schema(responses={204: None})
    def delete(self, request: Request, token_id: int) -> Response:
        """Revoke a token."""
        services.revoke_token(token=get_object_or_404(signed_in(request).tokens, pk=token_id))
        return Response(status=204)
