"""The operator's page of accounts, and its API."""

from django.db.models import Exists, OuterRef, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.urls import reverse
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from reviewapp.accounts import resets, second_factor
from reviewapp.accounts.access import ChangedInPerson, OperatorView, operator_only
from reviewapp.accounts.models import User
from reviewapp.accounts.services import identities, require_second_factor
from reviewapp.operations.accounts import services
from reviewapp.studies import people
from reviewapp.studies.models import Invitation, Role
from reviewapp.studies.shapes import InvitationShape
from reviewapp.web.api import Shape, validated
from reviewapp.web.views import site_link


def everyone() -> QuerySet[User]:
    theirs = {"user": OuterRef("pk")}
    return User.objects.order_by("-is_active", "username").annotate(
        second_factor=Exists(second_factor.enrolled().filter(**theirs)),
        single_sign_on=Exists(identities().filter(**theirs)),
        awaits_reset=Exists(resets.usable_links().filter(**theirs)),
    )


def site_invitations() -> QuerySet[Invitation]:
    return people.usable_invitations().filter(study=None).order_by("pk")


@operator_only
def accounts_page(request: HttpRequest) -> HttpResponse:
    context = {"accounts": everyone(), "invitations": site_invitations()}
    return render(request, "operator/accounts.html", context)


class AccountsEndpoint(OperatorView):
    permission_classes = [ChangedInPerson]


class Account(Shape):
    id = serializers.IntegerField()
    username = serializers.CharField()
    name = serializers.CharField()
    is_active = serializers.BooleanField()
    is_operator = serializers.BooleanField()
    may_create_studies = serializers.BooleanField()
    second_factor = serializers.BooleanField()
    single_sign_on = serializers.BooleanField()
    awaits_reset = serializers.BooleanField()
    last_login = serializers.DateTimeField(allow_null=True)


class AccountsView(AccountsEndpoint):
    @extend_schema(responses=Account(many=True))
    def get(self, request: Request) -> Response:
        """Every account."""
        return Response(Account(everyone(), many=True).data)


class Activation(Shape):
    active = serializers.BooleanField()


class ActivationView(AccountsEndpoint):
    @extend_schema(request=Activation, responses={204: None})
    def put(self, request: Request, account_id: int) -> Response:
        """Switch an account off, which ends its sessions and revokes its tokens, or on again."""
        user = get_object_or_404(User, pk=account_id)
        services.set_active(user=user, by=self.user, **validated(Activation, request.data))
        return Response(status=204)


class OperatorRoleView(AccountsEndpoint):
    @extend_schema(responses={204: None})
    def delete(self, request: Request, account_id: int) -> Response:
        """End someone's role as an operator."""
        user = get_object_or_404(User, pk=account_id, is_operator=True)
        services.remove_operator(user=user, by=self.user)
        return Response(status=204)


class Reset(Shape):
    link = serializers.URLField()


class ResetView(AccountsEndpoint):
    @extend_schema(request=None, responses={201: Reset})
    def post(self, request: Request, account_id: int) -> Response:
        """Remove every way into an account, and make a link that sets a new password."""
        secret = services.reset_account(user=get_object_or_404(User, pk=account_id), by=self.user)
        return Response({"link": site_link(request, reverse("reset", args=[secret]))}, status=201)


class SiteInvitation(Shape):
    invitee = serializers.CharField(max_length=150, allow_blank=True, default="")
    role = serializers.ChoiceField(["coordinator", "operator"], default="coordinator")


class SiteInvitationsView(AccountsEndpoint):
    @extend_schema(request=SiteInvitation, responses={201: InvitationShape})
    def post(self, request: Request) -> Response:
        """Make a link for someone who will create studies, or operate the site as well."""
        wishes = validated(SiteInvitation, request.data)
        invitation, secret = people.invite(
            study=None,
            by=self.user,
            role=Role.COORDINATOR,
            invitee=wishes["invitee"],
            makes_operator=wishes["role"] == "operator",
        )
        link = site_link(request, reverse("join", args=[secret]))
        made = {"id": invitation.pk, "link": link, "expires_at": invitation.expires_at}
        return Response(InvitationShape(made).data, status=201)


class SiteInvitationView(AccountsEndpoint):
    @extend_schema(responses={204: None})
    def delete(self, request: Request, invitation_id: int) -> Response:
        """Make a link stop working."""
        invitation = get_object_or_404(site_invitations(), pk=invitation_id)
        people.revoke_invitation(invitation=invitation, by=self.user)
        return Response(status=204)


class Requirement(Shape):
    required = serializers.BooleanField()  # type: ignore[assignment]


class RequirementView(AccountsEndpoint):
    @extend_schema(responses=Requirement)
    def get(self, request: Request) -> Response:
        """Whether everyone must have a second factor."""
        return Response({"required": second_factor.is_required()})

    @extend_schema(request=Requirement, responses=Requirement)
    def put(self, request: Request) -> Response:
        """Require a second factor of everyone, or stop doing so."""
        require_second_factor(by=self.user, **validated(Requirement, request.data))
        return self.get(request)
