import copy
import random

from agents.analysis.experiments import changes
from agents.analysis.experiments.parts import Material
from agents.formats.wire import CODECS
from agents.harness.assemble import assemble
from agents.harness.config import read_config
from agents.harness.conversation import Conversation
from agents.harness.flavours import RECORDED
from agents.harness.frame import open_frame
from agents.harness.profile import Profile, Tool
from tests.formats.wire import rules
from tests.support import histories


def material_of(rng):
    tools = [Tool({**tool, "description": "One. Two."}, "recorded") for tool in histories.tools(rng)]
    profile = Profile(read_config({"operation": RECORDED.path}), "", "", tools, system="A. B.\n\nC.")
    before, after = histories.history(rng), [*histories.history(rng), {"role": "user", "content": "Go. Now."}]
    visible = dict(enumerate([{"summary": "So far. Good.", "turns": len(before)}, *after], len(before)))
    return Material(profile, visible, dict(enumerate(before)))


def test_any_change_to_any_history_is_a_valid_prompt_that_ends_with_the_user():
    for seed in range(150):
        rng = random.Random(seed)
        material = material_of(rng)
        untouched = copy.deepcopy((material.visible, material.archive))
        parts = [part for pool in material.pools(room=300) for part in pool.parts]
        for part in parts:
            parts += material.pieces(part)
        changed = rng.sample(parts, rng.randint(1, len(parts)))
        profile, turns = changes.trial(material, changed)
        request = assemble(profile, open_frame(RECORDED, Conversation().add(turns)), {}, 0).request
        assert request.messages[-1]["role"] == "user"
        for name, codec in CODECS.items():
            request.settings["model"] = "any"
            rules.check(name, codec.write_request(request).body)
        assert (material.visible, material.archive) == untouched
