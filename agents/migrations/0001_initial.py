import django.db.models.deletion
from django.db import migrations, models

import agents.harness.world
import agents.models.fields


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="Agent",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.TextField()),
                ("status", models.TextField(default="SLEEPING")),
                ("config", agents.models.fields.JsonText(default=dict)),
                ("state", agents.models.fields.JsonText(null=True)),
                ("error", agents.models.fields.Label(null=True)),
                ("suspension", agents.models.fields.JsonText(null=True)),
                ("created", models.BigIntegerField(default=agents.harness.world.now_ms)),
            ],
        ),
        migrations.CreateModel(
            name="Briefing",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("digest", models.TextField()),
                ("value", agents.models.fields.JsonText()),
            ],
        ),
        migrations.CreateModel(
            name="Event",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("created", models.BigIntegerField(default=agents.harness.world.now_ms)),
                ("process", models.TextField()),
                ("topic", models.TextField()),
                ("data", agents.models.fields.JsonText(null=True)),
            ],
        ),
        migrations.CreateModel(
            name="Session",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("sid", models.TextField(default=agents.models.fields.new_id)),
                ("title", agents.models.fields.Label(null=True)),
                ("created", models.BigIntegerField(default=agents.harness.world.now_ms)),
                ("updated", models.BigIntegerField(default=agents.harness.world.now_ms)),
                ("busy", models.BooleanField(default=False)),
                ("hidden", models.BooleanField(default=False)),
                ("relation", models.TextField(null=True)),
                ("parent_index", models.IntegerField(null=True)),
                ("program", agents.models.fields.Label(null=True)),
                ("spans", agents.models.fields.JsonText(default=list)),
                ("written", models.IntegerField(default=0)),
                ("size", models.IntegerField(default=0)),
                ("records", agents.models.fields.JsonText(default=list)),
                ("failures", models.IntegerField(default=0)),
                ("readable", models.IntegerField(default=0)),
                ("unanswered", models.IntegerField(default=0)),
                ("opening", agents.models.fields.Label(null=True)),
                ("usage", agents.models.fields.JsonText(default=dict)),
                ("total_tokens", models.BigIntegerField(default=0)),
                ("side_usage", agents.models.fields.JsonText(default=dict)),
                (
                    "agent",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="sessions",
                        to="agents.agent",
                    ),
                ),
                (
                    "parent",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="children",
                        to="agents.session",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Process",
            fields=[
                ("name", models.TextField(primary_key=True, serialize=False)),
                ("renewed", models.BigIntegerField()),
                ("takes_cycles", models.BooleanField()),
            ],
        ),
        migrations.CreateModel(
            name="Sent",
            fields=[
                ("id", models.BigAutoField(primary_key=True, serialize=False)),
                ("log", models.BigIntegerField(db_index=True)),
                ("index", models.IntegerField()),
                ("reply", models.BigIntegerField(null=True)),
                ("format", models.TextField()),
                ("turns", agents.models.fields.JsonText()),
                ("pieces", agents.models.fields.JsonText()),
                ("added", models.BinaryField()),
            ],
        ),
        migrations.CreateModel(
            name="Tally",
            fields=[
                ("id", models.BigIntegerField(primary_key=True, serialize=False)),
                ("kinds", models.TextField()),
                ("failures", models.IntegerField()),
                ("usage", agents.models.fields.JsonText()),
            ],
        ),
        migrations.CreateModel(
            name="User",
            fields=[
                ("name", models.TextField(primary_key=True, serialize=False)),
                ("token_hash", models.TextField(null=True, unique=True)),
                ("created", models.BigIntegerField(default=agents.harness.world.now_ms)),
            ],
        ),
        migrations.CreateModel(
            name="Breakpoint",
            fields=[
                (
                    "agent",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="breakpoint",
                        serialize=False,
                        to="agents.agent",
                    ),
                ),
                ("on", models.TextField()),
                ("when", agents.models.fields.JsonText(default=dict)),
            ],
        ),
        migrations.CreateModel(
            name="Bundle",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("updated", models.BigIntegerField(default=agents.harness.world.now_ms)),
                ("keys", agents.models.fields.JsonText(null=True)),
                ("spans", models.BinaryField()),
                ("agent", models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to="agents.agent")),
            ],
        ),
        migrations.CreateModel(
            name="BundleName",
            fields=[
                ("name", models.TextField(primary_key=True, serialize=False)),
                (
                    "bundle",
                    models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to="agents.bundle"),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Delivery",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("spans", models.BinaryField()),
                (
                    "agent",
                    models.ForeignKey(
                        db_index=False, on_delete=django.db.models.deletion.CASCADE, to="agents.agent"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Entry",
            fields=[
                ("id", models.BigAutoField(primary_key=True, serialize=False)),
                ("kind", models.TextField()),
                ("failed", models.BooleanField()),
                ("size", models.IntegerField()),
                ("usage", agents.models.fields.JsonText(null=True)),
                ("calls", models.TextField(null=True)),
                ("brief", models.TextField(null=True)),
                ("body", models.TextField()),
            ],
            options={
                "indexes": [
                    models.Index(condition=models.Q(("failed", True)), fields=["id"], name="entry_failed")
                ],
            },
        ),
        migrations.CreateModel(
            name="Note",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("key", models.TextField()),
                ("index", models.IntegerField(default=0)),
                ("value", agents.models.fields.JsonText(null=True)),
                (
                    "session",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="notes",
                        to="agents.session",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Loan",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("log", models.BigIntegerField(db_index=True)),
                ("first", models.BigIntegerField()),
                ("end", models.BigIntegerField()),
                (
                    "session",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="loans", to="agents.session"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Cycle",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("op", models.TextField()),
                ("start", models.BigIntegerField(default=agents.harness.world.now_ms)),
                ("end", models.BigIntegerField(null=True)),
                ("process", models.TextField(null=True)),
                ("crashes", models.IntegerField(default=0)),
                ("stop", models.TextField(null=True)),
                ("first", models.IntegerField(default=0)),
                ("failed", models.BooleanField(default=False)),
                ("tokens", agents.models.fields.JsonText(null=True)),
                ("detail", agents.models.fields.JsonText(null=True)),
                (
                    "agent",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="cycles", to="agents.agent"
                    ),
                ),
                (
                    "briefing",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.SET_NULL, to="agents.briefing"
                    ),
                ),
                (
                    "session",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="cycles",
                        to="agents.session",
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="briefing",
            name="session",
            field=models.ForeignKey(
                db_index=False, on_delete=django.db.models.deletion.CASCADE, to="agents.session"
            ),
        ),
        migrations.CreateModel(
            name="ProxyKey",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("digest", models.TextField(null=True, unique=True)),
                ("created", models.BigIntegerField(default=agents.harness.world.now_ms)),
                ("run", models.TextField(null=True)),
                ("upstreams", agents.models.fields.JsonText(null=True)),
                ("replay", agents.models.fields.JsonText(null=True)),
                ("calls", models.IntegerField(default=0)),
                ("unrecorded", models.IntegerField(default=0)),
                ("problem", agents.models.fields.Label(null=True)),
                ("problem_time", models.BigIntegerField(default=0)),
                (
                    "agent",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="proxy_keys",
                        to="agents.agent",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Held",
            fields=[
                (
                    "id",
                    models.TextField(default=agents.models.fields.new_id, primary_key=True, serialize=False),
                ),
                ("on", models.TextField()),
                ("reason", models.TextField()),
                ("created", models.BigIntegerField(default=agents.harness.world.now_ms)),
                ("expires", models.BigIntegerField()),
                ("digest", models.BigIntegerField()),
                ("sent", models.BigIntegerField()),
                ("clients", models.IntegerField(default=1)),
                ("retries", models.IntegerField(default=0)),
                ("released", models.BooleanField(default=False)),
                ("detail", agents.models.fields.JsonText(default=dict)),
                ("outcome", agents.models.fields.JsonText(null=True)),
                ("response", agents.models.fields.JsonText(null=True)),
                (
                    "session",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="held", to="agents.session"
                    ),
                ),
                (
                    "key",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="held", to="agents.proxykey"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="ResponseId",
            fields=[
                ("id", models.BigIntegerField(primary_key=True, serialize=False)),
                ("spans", agents.models.fields.JsonText()),
                (
                    "session",
                    models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to="agents.session"),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Job",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("jid", models.TextField(default=agents.models.fields.new_id, unique=True)),
                ("caller", models.TextField()),
                ("op", models.TextField()),
                ("status", models.TextField(default="STARTED")),
                ("created", models.BigIntegerField(default=agents.harness.world.now_ms)),
                ("updated", models.BigIntegerField(default=agents.harness.world.now_ms)),
                ("error", agents.models.fields.Label(null=True)),
                ("error_code", models.TextField(null=True)),
                ("error_status", models.IntegerField(null=True)),
                ("key", models.TextField(null=True)),
                ("process", models.TextField(null=True)),
                ("tokens", agents.models.fields.JsonText(null=True)),
                ("input", agents.models.fields.JsonText(null=True)),
                ("output", agents.models.fields.JsonText(null=True)),
                ("prompt", agents.models.fields.JsonText(null=True)),
                (
                    "agent",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="jobs",
                        to="agents.agent",
                    ),
                ),
                ("quotes", models.ManyToManyField(related_name="quoting_jobs", to="agents.session")),
                (
                    "session",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="jobs",
                        to="agents.session",
                    ),
                ),
                ("user", models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to="agents.user")),
            ],
        ),
        migrations.AddField(
            model_name="agent",
            name="owner",
            field=models.ForeignKey(
                db_index=False, on_delete=django.db.models.deletion.CASCADE, to="agents.user"
            ),
        ),
        migrations.CreateModel(
            name="Work",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("kind", models.TextField()),
                ("jid", models.TextField(db_index=True, null=True)),
                ("caller", models.TextField()),
                ("depth", models.IntegerField(default=0)),
                ("within", agents.models.fields.JsonText(default=list)),
                ("taken", models.BooleanField(default=False)),
                ("cycles", models.IntegerField(default=0)),
                ("strict", models.BooleanField(default=False)),
                ("schema", agents.models.fields.JsonText(null=True)),
                ("resolution", agents.models.fields.JsonText(null=True)),
                ("content", agents.models.fields.JsonText(null=True)),
                (
                    "agent",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="work", to="agents.agent"
                    ),
                ),
                (
                    "session",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="work", to="agents.session"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="WorkspaceItem",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("key", models.TextField()),
                ("value", agents.models.fields.JsonText(null=True)),
                (
                    "owner",
                    models.ForeignKey(
                        db_index=False, on_delete=django.db.models.deletion.CASCADE, to="agents.user"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Origin",
            fields=[
                (
                    "session",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        serialize=False,
                        to="agents.session",
                    ),
                ),
                ("key", models.TextField(db_index=True)),
                ("parent_key", models.TextField(null=True)),
                ("family", models.TextField(default="")),
                ("title", models.TextField(null=True)),
                ("facts", models.TextField(default="")),
                ("links", agents.models.fields.JsonText(null=True)),
                ("spans", agents.models.fields.JsonText(default=list)),
                ("size", models.IntegerField(default=0)),
                ("marks", models.BinaryField(default=b"")),
            ],
            options={
                "indexes": [
                    models.Index(
                        condition=models.Q(("parent_key__isnull", False)),
                        fields=["parent_key"],
                        name="origin_parent",
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="Track",
            fields=[
                (
                    "session",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="track",
                        serialize=False,
                        to="agents.session",
                    ),
                ),
                ("name", agents.models.fields.Label(null=True)),
                ("whole", models.BigIntegerField(db_index=True)),
                ("first", models.BigIntegerField(db_index=True)),
                ("last", models.BigIntegerField(db_index=True)),
                ("setup", models.BigIntegerField(null=True)),
                ("failure", agents.models.fields.JsonText(null=True)),
                ("spans", agents.models.fields.JsonText(default=list)),
                ("marks", models.BinaryField(default=b"")),
                (
                    "key",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="tracks",
                        to="agents.proxykey",
                    ),
                ),
            ],
        ),
        migrations.AddIndex(
            model_name="session",
            index=models.Index(fields=["agent", "updated"], name="session_recent"),
        ),
        migrations.AddIndex(
            model_name="session",
            index=models.Index(fields=["updated"], name="session_updated"),
        ),
        migrations.AddConstraint(
            model_name="session",
            constraint=models.UniqueConstraint(fields=("agent", "sid"), name="session_id"),
        ),
        migrations.AddConstraint(
            model_name="note",
            constraint=models.UniqueConstraint(fields=("session", "key", "index"), name="note_position"),
        ),
        migrations.AddConstraint(
            model_name="cycle",
            constraint=models.UniqueConstraint(
                condition=models.Q(("end", None)), fields=("agent",), name="one_cycle_at_a_time"
            ),
        ),
        migrations.AddConstraint(
            model_name="briefing",
            constraint=models.UniqueConstraint(fields=("session", "digest"), name="briefing_digest"),
        ),
        migrations.AddIndex(
            model_name="job",
            index=models.Index(
                condition=models.Q(("process__isnull", False)), fields=["process"], name="job_process"
            ),
        ),
        migrations.AddConstraint(
            model_name="job",
            constraint=models.UniqueConstraint(
                condition=models.Q(("key__isnull", False)), fields=("user", "key"), name="job_key"
            ),
        ),
        migrations.AddConstraint(
            model_name="agent",
            constraint=models.UniqueConstraint(fields=("owner", "name"), name="agent_name"),
        ),
        migrations.AddConstraint(
            model_name="workspaceitem",
            constraint=models.UniqueConstraint(fields=("owner", "key"), name="workspace_key"),
        ),
    ]
