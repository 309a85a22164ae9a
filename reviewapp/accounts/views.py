"""One's own account: the page and its API."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.authentication import SessionAuthentication
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from reviewapp.accounts import services
from reviewapp.accounts.services import signed_in
from reviewapp.web.api import Shape, validated


def account_page(request: HttpRequest) -> HttpResponse:
    return render(request, "account/profile.html", {"tokens": signed_in(request).tokens.all()})


class Profile(Shape):
    username = serializers.CharField(read_only=True)
    name = serializers.CharField(max_length=150)
    email = serializers.EmailField(allow_blank=True, max_length=254)


class ProfileView(APIView):
    @extend_schema(responses=Profile)
    def get(self, request: Request) -> Response:
        """Who is signed in."""
        return Response(Profile(request.user).data)

    @extend_schema(request=Profile, responses=Profile)
    def put(self, request: Request) -> Response:
        """Change one's name or email address."""
        services.update_profile(user=signed_in(request), **validated(Profile, request.data))
        return self.get(request)


class Token(Shape):
    id = serializers.IntegerField(read_only=True)
    name = serializers.CharField(max_length=80)
    token = serializers.CharField(read_only=True)


class TokensView(APIView):
    authentication_classes = [SessionAuthentication]  # a leaked token must not make more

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
