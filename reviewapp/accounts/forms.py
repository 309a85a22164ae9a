from django import forms
from django.contrib.auth.password_validation import validate_password

from reviewapp.accounts.models import User

DEMO_PREFIX = "demo-"


class NewPasswordForm(forms.Form):
    password = forms.CharField(
        help_text="At least 12 characters.",
        strip=False,
        validators=[validate_password],
        widget=forms.PasswordInput(attrs={"autocomplete": "new-password"}),
    )
    password_again = forms.CharField(
        strip=False, widget=forms.PasswordInput(attrs={"autocomplete": "new-password"})
    )

    def clean_password_again(self) -> str:
        again = str(self.cleaned_data["password_again"])
        if again != self.data.get("password"):
            raise forms.ValidationError("The two passwords differ.")
        return again


class DetailsForm(forms.ModelForm[User]):
    """All that a new account needs under single sign-on."""

    class Meta:
        model = User
        fields = ["name", "username", "email"]
        labels = {"name": "Your name", "email": "Email (optional, for reminders)"}

    def clean_username(self) -> str:
        username = User.normalize_username(str(self.cleaned_data["username"])).lower()
        if username.startswith(DEMO_PREFIX):
            raise forms.ValidationError(f"Names that start with {DEMO_PREFIX} are the demo's.")
        return username


class NewAccountForm(DetailsForm, NewPasswordForm):
    pass
