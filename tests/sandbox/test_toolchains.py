"""Bots in Java, Rust and Go, built with the system's packages and the manual's own bot.toml."""

import re
from pathlib import Path

import pytest

from sixgun.sandbox.commands import describe_runtime
from tests import needs
from tests.runtime.folders import write
from tests.sandbox.test_try import sixgun_try

pytestmark = pytest.mark.slow

MANUAL = Path(__file__).parents[2] / "docs/submitting.md"

# Each reports its cores, and keeps about 80 MB alive while it makes several times the limit.
JAVA = r"""
import java.io.*;
public class Bot {
    static Object[] kept = new Object[200000];
    static String field(String line, String key) {
        return line.split("\"" + key + "\": ?", 2)[1].split("[,}]", 2)[0];
    }
    public static void main(String[] words) throws Exception {
        java.util.UUID.randomUUID();
        for (int i = 0; i < 3000000; i++) kept[i % kept.length] = new int[100];
        System.err.println("cores: " + Runtime.getRuntime().availableProcessors());
        BufferedReader in = new BufferedReader(new InputStreamReader(System.in));
        for (String line; (line = in.readLine()) != null;) {
            if (line.startsWith("{\"setup\"")) System.out.println("{\"ready\": {}}");
            if (line.startsWith("{\"turn\"")) System.out.printf(
                "{\"answer\": {\"match_id\": %s, \"turn_id\": %s, \"action_id\": %s}}%n",
                field(line, "match_id"), field(line, "turn_id"), field(line, "default_id"));
        }
    }
}
"""
GO = """
package main

import ("encoding/json"; "fmt"; "os"; "runtime")

var kept = make([][]byte, 1500)

func main() {
    for i := 0; i < 12000; i++ {
        block := make([]byte, 100000)
        for at := 0; at < len(block); at += 4096 { block[at] = 1 }
        kept[i%len(kept)] = block
    }
    fmt.Fprintln(os.Stderr, "cores:", runtime.NumCPU())
    in, out := json.NewDecoder(os.Stdin), json.NewEncoder(os.Stdout)
    for {
        var message map[string]map[string]any
        if in.Decode(&message) != nil { return }
        if message["setup"] != nil { fmt.Println(`{"ready": {}}`) }
        if turn := message["turn"]; turn != nil {
            out.Encode(map[string]any{"answer": map[string]any{"match_id": turn["match_id"],
                "turn_id": turn["turn_id"], "action_id": turn["default_id"]}})
        }
    }
}
"""
RUST = r"""
fn main() {
    eprintln!("cores: {}", std::thread::available_parallelism().unwrap());
    for line in std::io::stdin().lines().map(Result::unwrap) {
        let field = |key| fields::after(&line, key);
        if line.starts_with("{\"setup\"") { println!("{{\"ready\": {{}}}}"); }
        if line.starts_with("{\"turn\"") {
            println!("{{\"answer\": {{\"match_id\": {}, \"turn_id\": {}, \"action_id\": {}}}}}",
                field("match_id"), field("turn_id"), field("default_id"));
        }
    }
}
"""
CRATE = r"""
pub fn after(line: &str, key: &str) -> String {
    let rest = line.split_once(&format!("\"{}\":", key)).unwrap().1;
    rest.split(|it| it == ',' || it == '}').next().unwrap().to_string()
}
"""
NODE = """
const kept = new Array(4e5);
for (let i = 0; i < 6e6; i++) kept[i % kept.length] = {a: i, b: [i, i, i, i, i, i, i, i, i, i]};
console.error("cores:", require("os").cpus().length);
require("readline").createInterface({input: process.stdin}).on("line", (line) => {
  const {setup, turn} = JSON.parse(line), {match_id, turn_id, default_id: action_id} = turn ?? {};
  if (setup || turn) console.log(
    JSON.stringify(setup ? {ready: {}} : {answer: {match_id, turn_id, action_id}}));
});
"""
PACKAGE = '[package]\nname = "{}"\nversion = "0.1.0"\nedition = "2021"\n'
# As `cargo vendor` leaves a dependency.
VENDORED = {
    "Cargo.toml": PACKAGE.format("bot") + '[dependencies]\nfields = "0.1"',
    ".cargo/config.toml": 'source.crates-io.replace-with = "v"\nsource.v.directory = "vendor"',
    "vendor/fields/Cargo.toml": PACKAGE.format("fields"),
    "vendor/fields/src/lib.rs": CRATE,
    "vendor/fields/.cargo-checksum.json": '{"files": {}}',
}
LANGUAGES = {
    "Java": ("javac", "default-jdk-headless", {"Bot.java": JAVA}),
    "Go": ("go", "golang-go", {"main.go": GO, "go.mod": "module bot\ngo 1.19"}),
    "Rust": ("cargo", "cargo", VENDORED | {"src/main.rs": RUST}),
    "JavaScript": ("node", "nodejs", {"bot.js": NODE}),
}


def manuals_toml(language):
    row = re.search(rf"^\| {language} \|(.*)$", MANUAL.read_text(), re.MULTILINE)[1]
    return "\n".join(re.findall(r"`((?:build|run) = .*?)`", row))


@pytest.mark.parametrize("language", LANGUAGES)
def test_a_bot_builds_plays_and_keeps_its_heap_within_the_limit(bots, tmp_path, language):
    program, package, files = LANGUAGES[language]
    if not Path("/usr/bin", program).exists():
        needs.missing(package)
    folder = write(tmp_path / "bot", files | {"bot.toml": manuals_toml(language)})
    done = sixgun_try(folder, "random", "--clock", "60+60", "--limit", "memory_mb=280")
    assert done.returncode == 0, done.stderr
    assert done.stderr.splitlines() == ["cores: 1"]
    assert program in describe_runtime(bots.environment).programs
