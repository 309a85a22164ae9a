"""Who may use each endpoint. One that is not named here fails `test_permissions.py`."""

COORDINATORS = {"coordinator", "coordinator's token"}
OPERATORS = {"operator", "operator's token"}
CREATORS = {*COORDINATORS, *OPERATORS, "former coordinator", "other coordinator"}
ACCOUNTS = {*CREATORS, "reader", "reader's token", "scribe", "withdrawn reader", "other reader"}
EVERYONE = {*ACCOUNTS, "visitor", "switched off"}
TOKENS = {role for role in EVERYONE if role.endswith("token")}
# These depend on the reading in the URL, and name the kinds that the endpoint serves.
ASSIGNEES, CORRECTORS, SCRIBES = ("rating", "panel", "correction"), ("correction",), ("panel",)

# An endpoint is its URL's name, with `:method` where the methods differ. Pages take no token.
STATED = [
    (
        EVERYONE,
        """health join reset account_login account_logout account_inactive mfa_authenticate
        openid_connect_login openid_connect_callback""",
    ),
    (
        ACCOUNTS,
        """home guide back account account_change_password account_reauthenticate mfa_index
        mfa_activate_totp mfa_deactivate_totp mfa_view_recovery_codes mfa_generate_recovery_codes
        mfa_reauthenticate api-schema api-account:get api-worklists api-studies:get""",
    ),
    (ACCOUNTS - TOKENS, "api-account:put api-tokens api-single-sign-on"),
    (COORDINATORS, "api-token"),  # the token in the URL is the coordinator's
    (CREATORS, "new-study api-studies:post api-models"),
    (
        ASSIGNEES,
        """room api-reading api-slab api-contours api-open-reading api-changes api-answers
        api-finish""",
    ),
    (CORRECTORS, "api-sittings api-work api-tool api-accept api-download api-outside"),
    (SCRIBES, "meeting api-meeting"),
    (
        COORDINATORS,
        """study protocol cases people unblind import preview results results-figure unblinded-case
        erase-case delete-study
        api-study api-questions api-question api-arms api-arm api-rounds api-round api-round-close
        api-round-release api-invitations api-invitation api-follow-up api-open api-admit
        api-withdraw api-progress api-reminders api-unblind
        api-cases api-case api-case-files api-case-retry api-find-patient api-exclusion
        api-imports api-import api-import-bytes api-import-table api-import-case api-import-picture
        api-import-sheet api-import-confirm api-import-retry api-import-outcomes api-linking-list
        api-sheet api-preview api-preview-slab api-preview-contours
        api-results api-measuring api-cases-needed api-export api-workbook api-report api-figure
        api-protocol-pdf api-case-folders api-dicom api-unblinded-case api-unblinded-slab
        api-unblinded-contours api-case-figure api-named-mask
        api-audit-log api-erasure api-withdrawal-report api-archive api-deletion""",
    ),
    (
        OPERATORS,
        "operator operator-accounts api-condition api-retry-jobs api-accounts api-requirement:get",
    ),
    (
        OPERATORS - TOKENS,
        """api-activation api-operator-role api-reset api-site-invitations api-site-invitation
        api-requirement:put""",
    ),
]
PERMISSIONS = {endpoint: roles for roles, names in STATED for endpoint in names.split()}


def stated_for(name, method):
    return PERMISSIONS.get(f"{name}:{method}", PERMISSIONS.get(name))
