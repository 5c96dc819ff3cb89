"""promtool on the rules and the scrape configurations, and the gauge that shows a stall."""

import pytest

from sixgun.v1.play_service_pb2 import Waiting
from sixgun_server.config import Config, LadderConfig
from tests.deploy.files import CHECKOUT, DEPLOY, alert_rules, output_of, program, read_yaml
from tests.server.manual_bot import seat, until
from tests.server.nodes import running_node


def promtool(*words):
    return output_of(program("promtool", "prometheus"), *words, cwd=DEPLOY / "prometheus")


@pytest.mark.parametrize("name", ["prometheus.yml", "kubernetes.yml"])
def test_promtool_takes_the_configuration_with_every_rule(name):
    assert f"{len(alert_rules())} rules found" in promtool("check", "config", name)


@pytest.mark.slow
def test_the_rules_pass_their_unit_tests():
    assert "SUCCESS" in promtool("test", "rules", "alerts.test.yml")


def test_every_rule_is_tested_both_firing_and_quiet():
    tested = {
        (case["alertname"], bool(case["exp_alerts"]))
        for test in read_yaml("prometheus/alerts.test.yml")["tests"]
        for case in test["alert_rule_test"]
    }
    assert tested == {(name, fires) for name in alert_rules() for fires in (True, False)}


def test_the_manual_says_what_to_do_about_each_alert():
    manual = (CHECKOUT / "docs/deploy.md").read_text()
    assert [name for name in alert_rules() if f"| `{name}` |" not in manual] == []


@pytest.mark.slow
async def test_a_bot_counts_as_waiting_until_it_is_seated_or_leaves(tmp_path):
    ladders = {"main": LadderConfig(game="gunslingers", house_bots=[], clock="60+600")}
    async with running_node(
        Config(data=tmp_path / "data", port=0, http_port=0, ladders=ladders)
    ) as here:

        async def waiting(count):
            await until(lambda: here.metric("waiting_bots", ladder="main") == count)

        ann = await (await here.bot("ann")).connect()
        assert (await ann.expect("waiting")).reason == Waiting.REASON_NO_OPPONENT
        await waiting(1)
        await seat([ann, await (await here.bot("bob")).connect()])
        await waiting(0)
        cal = await (await here.bot("cal")).connect()
        await waiting(1)
        await cal.hang_up()
        await waiting(0)
