"""A real Prometheus scrapes a running demo, and is asked what the dashboard and the alerts ask."""

import json
import re
from functools import partial
from urllib.parse import urlencode

import promql_parser as promql
import pytest
import yaml

from sixgun import games
from tests.deploy.files import CHECKOUT, DEPLOY, alert_rules, program, read_yaml
from tests.deploy.running import SERVER, eventually, get, running

DASHBOARD = json.loads((DEPLOY / "grafana/dashboard.json").read_text())
TARGETS = {
    f"{panel['title']} {target['refId']}": target
    for panel in DASHBOARD["panels"]
    for target in panel.get("targets", [])
}
[LADDER] = [each for each in DASHBOARD["templating"]["list"] if each["name"] == "ladder"]


def ask(address, path, **parameters):
    status, body = get(address, f"/api/v1/{path}?{urlencode(parameters)}")
    assert status == 200, body
    return json.loads(body)["data"]


def series(prometheus, query):
    return [each["metric"] for each in prometheus("query", query=query)["result"]]


@pytest.fixture(scope="module")
def prometheus(tmp_path_factory):
    binary, folder = program("prometheus", "prometheus"), tmp_path_factory.mktemp("prometheus")
    quick_bots = "".join(f'[ladders.{game}]\ngame = "{game}"\n' for game in games.NAMES)
    (folder / "sixgun.toml").write_text(f"port = 0\nhttp_port = 0\n{quick_bots}")
    demo = [*SERVER, "demo", "--config", folder / "sixgun.toml"]
    with running(demo, folder / "demo.log", "http://") as site:
        config = read_yaml("prometheus/prometheus.yml")
        config["global"] = {"scrape_interval": "1s", "evaluation_interval": "1s"}
        config["rule_files"] = [str(DEPLOY / "prometheus" / name) for name in config["rule_files"]]
        [job] = config["scrape_configs"]
        job["static_configs"] = [{"targets": [site]}]
        (folder / "prometheus.yml").write_text(yaml.safe_dump(config))
        command = [
            binary,
            f"--config.file={folder / 'prometheus.yml'}",
            f"--storage.tsdb.path={folder / 'series'}",
            "--web.listen-address=127.0.0.1:0",
        ]
        with running(command, folder / "prometheus.log", '"Listening on" address=') as address:
            asking = partial(ask, address)
            eventually(lambda: get(address, "/-/ready")[0] == 200)
            eventually(lambda: series(asking, "rate(sixgun_turn_latency_seconds_count[5m]) > 0"))
            yield asking


def labels_of(prometheus, node):
    """The labels that a query's results carry. Fails on a metric or label that no series has."""
    inner = partial(labels_of, prometheus)
    match node:
        case promql.VectorSelector():
            found = prometheus("series", **{"match[]": str(node).partition(" offset ")[0]})
            assert found, f"no series matches {node}"
            labels = set.intersection(*map(set, found))
            return known([each.name for each in node.matchers.matchers], labels)
        case promql.MatrixSelector():
            return inner(node.vector_selector)
        case promql.ParenExpr():
            return inner(node.expr)
        case promql.Call():
            labels = set().union(*map(inner, node.args))
            quantile = node.func.name == "histogram_quantile"
            return known(["le"], labels) - {"le"} if quantile else labels
        case promql.AggregateExpr():
            kept = node.modifier.labels if node.modifier else []
            return known(kept, inner(node.expr)) & set(kept)
        case promql.BinaryExpr():
            left, right = inner(node.lhs), inner(node.rhs)
            if node.modifier and node.modifier.matching:
                known(node.modifier.matching.labels, left & right)
            return left or right
    assert isinstance(node, promql.NumberLiteral), f"cannot check {node}"
    return set()


def known(wanted, labels):
    assert set(wanted) <= labels, f"no label {set(wanted) - labels}"
    return labels


@pytest.mark.parametrize("name", TARGETS)
def test_a_panel_has_data_and_its_legend_has_labels(prometheus, name):
    query = TARGETS[name]["expr"].replace("$__rate_interval", "5m")
    query = query.replace("$ladder", LADDER["allValue"])
    assert series(prometheus, query)
    legend = re.findall(r"{{(\w+)}}", TARGETS[name]["legendFormat"])
    known(legend, labels_of(prometheus, promql.parse(query)))


@pytest.mark.parametrize("name", alert_rules())
def test_an_alert_names_only_metrics_and_labels_that_exist(prometheus, name):
    rule = alert_rules()[name]
    quoted = re.findall(r"\$labels\.(\w+)", rule["annotations"]["summary"])
    known(quoted, labels_of(prometheus, promql.parse(rule["expr"])))


@pytest.mark.parametrize(
    "query",
    [
        "rate(sixgun_matches[5m])",
        'sixgun_matches_total{outcome="voided"}',
        'sixgun_live_matches{game!="outlaws"}',
        "sum by (ladder) (sixgun_commit_seconds_count)",
        "histogram_quantile(0.5, sum by (ladder) (sixgun_thinking_seconds_bucket))",
        "sixgun_live_matches and on (ladder) up",
    ],
)
def test_a_wrong_metric_or_label_is_caught(prometheus, query):
    with pytest.raises(AssertionError, match=r"^no (series|label)"):
        labels_of(prometheus, promql.parse(query))


def test_every_rule_evaluates_and_none_finds_fault_with_the_demo(prometheus):
    def evaluated():
        rules = [rule for group in prometheus("rules")["groups"] for rule in group["rules"]]
        return all(rule["health"] != "unknown" for rule in rules) and rules

    assert {rule["name"]: rule["health"] for rule in eventually(evaluated)} == dict.fromkeys(
        alert_rules(), "ok"
    )
    # The others depend on the load and the disk of the machine that runs this.
    for name in ("LadderStalled", "LadderUnowned", "MatchesVoided", "CommitsFailing"):
        query = alert_rules()[f"Sixgun{name}"]["expr"]
        eventually(lambda query=query: not series(prometheus, query))


def test_the_dashboard_offers_each_ladder(prometheus):
    metric, label = re.fullmatch(r"label_values\((\w+), (\w+)\)", LADDER["query"]).groups()
    assert prometheus(f"label/{label}/values", **{"match[]": metric}) == sorted(games.NAMES)


def test_the_manual_lists_each_metric_with_its_type(prometheus):
    scraped = {
        (name, about["type"])
        for name, [about] in prometheus("metadata").items()
        if name.startswith("sixgun_") and not name.endswith("_created")
    }
    manual = (CHECKOUT / "docs/deploy.md").read_text()
    assert set(re.findall(r"^\| `(sixgun_\w+)` \| (\w+) \|", manual, re.MULTILINE)) == scraped
