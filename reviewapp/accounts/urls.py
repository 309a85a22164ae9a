from allauth.account import views as allauth
from django.urls import path

from reviewapp.accounts import views

urlpatterns = [
    path("sign-in/", allauth.login, name="account_login"),
    path("sign-out/", allauth.logout, name="account_logout"),
    path("account/", views.account_page, name="account"),
    path("account/password/", allauth.password_change, name="account_change_password"),
    path("account/inactive/", allauth.account_inactive, name="account_inactive"),
    path("api/account/", views.ProfileView.as_view(), name="api-account"),
    path("api/account/tokens/", views.TokensView.as_view(), name="api-tokens"),
    path("api/account/tokens/<int:token_id>/", views.TokenView.as_view(), name="api-token"),
]
