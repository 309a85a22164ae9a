from django.contrib.auth.base_user import AbstractBaseUser, BaseUserManager
from django.contrib.auth.validators import UnicodeUsernameValidator
from django.db import models
from django.utils.crypto import salted_hmac


class User(AbstractBaseUser):
    username = models.CharField(
        "user name", max_length=150, unique=True, validators=[UnicodeUsernameValidator()]
    )
    name = models.CharField(max_length=150)
    email = models.EmailField(blank=True)
    is_active = models.BooleanField(default=True)
    is_operator = models.BooleanField(default=False)
    may_create_studies = models.BooleanField(default=False)
    session_generation = models.PositiveIntegerField(default=0)

    objects = BaseUserManager["User"]()

    USERNAME_FIELD = "username"

    def __str__(self) -> str:
        return self.name

    def get_session_auth_hash(self) -> str:
        """A session ends when this changes: with the password, or with a new generation."""
        value = f"{self.session_generation}:{self.password}"
        return salted_hmac("segjury.session", value, algorithm="sha256").hexdigest()


class ApiToken(models.Model):
    """Lets a script act as its owner. Only the token's hash is kept."""

    user = models.ForeignKey(User, models.CASCADE, related_name="tokens")
    name = models.CharField(max_length=80)
    digest = models.CharField(max_length=64, unique=True)
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return self.name


class ResetLink(models.Model):
    """Lets someone choose a new password, once. Only the link's hash is kept."""

    user = models.OneToOneField(User, models.CASCADE, related_name="+")
    digest = models.CharField(max_length=64, unique=True)
    created_by = models.ForeignKey(User, models.CASCADE, null=True, related_name="+")
    expires_at = models.DateTimeField()

    def __str__(self) -> str:
        return f"Reset link {self.pk}"


class Policy(models.Model):
    """What the operators ask of everyone. There is at most one."""

    second_factor_required = models.BooleanField(default=False)

    def __str__(self) -> str:
        return "Policy"


class CacheEntry(models.Model):
    """The table of Django's cache on PostgreSQL, declared so that a migration makes it."""

    cache_key = models.CharField(max_length=255, primary_key=True)
    value = models.TextField()
    expires = models.DateTimeField(db_index=True)

    class Meta:
        db_table = "cache"

    def __str__(self) -> str:
        return self.cache_key
