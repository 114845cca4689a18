"""The Django project: settings, URLs, the access guard and the `venue` command."""
