import { expect, test } from "vitest";
import { commandSubject } from "./subject.ts";

test.each([
  ["git  status", ["git status"]],
  ["git status; rm x", ["git status", "rm x"]],
  ["a && b || c | d & e\nf", ["a", "b", "c", "d", "e", "f"]],
  ["(a; { b; }); if c; then d; fi", ["a", "b", "c", "d"]],
  ["echo 'a; $(b)' \"$HOME ${USER}\" *.{md,txt} # c", ["echo 'a; $(b)' \"$HOME ${USER}\" *.{md,txt}"]],
  ["PATH=. git status", ["PATH=. git status"]],
  ["PATH=.; git status", ["PATH=.", "git status"]],
  ["make 2>&1 >/dev/null", ["make"]],
  ["cat <<'END'\n$(a)\nEND", ["cat"]],
])("%j is its simple commands", (line, texts) => {
  expect(commandSubject(line)).toMatchObject({ texts, opaque: false });
});

test.each([
  ...[
    "echo $(a)",
    "echo `a`",
    'echo "x$(a)"',
    "echo <(a)",
    "echo {a,$(b)}",
    "cat <<END\n$(a)\nEND",
    "echo $((x))",
    "echo ${x@P}",
    "echo ${a[b]}",
  ],
  ...["echo a > b", "echo a >& b", "cat < b", "{ echo a; } >> b", "> b", "echo {fd}>/dev/null"],
  ...[
    "echo() { a; }",
    "for PATH in .; do echo a; done",
    "[[ a -eq b ]]",
    "echo 'open",
    "echo a )",
    "# nothing",
    "(".repeat(20_000),
  ],
])("case %# is opaque", (line) => {
  expect(commandSubject(line).opaque).toBe(true);
});

test.each([
  ...[
    "echo $(rm -r x)",
    "echo `rm -r x`",
    "A=$(rm -r x)",
    "A=1 rm -r x",
    "/bin/rm -r x",
    "'rm' \"-r\" x",
    "r\\m -r x",
    "$'\\x72m' -r x",
  ],
  ...[
    "sudo -u root env A=1 rm -r x",
    "timeout 5 /bin/rm -r x",
    "ls | xargs -n1 rm -r x",
    "time rm -r x",
    "f() { rm -r x; }",
  ],
  ...[
    "sh -c 'ls; rm -r x'",
    "sudo bash -lc \"sh -c 'rm -r x'\"",
    "eval rm -r x",
    "bash <<END\nrm -r x\nEND",
    "sh <<< 'rm -r x'",
  ],
])("a deny rule sees the command in %j", (line) => {
  const { texts, aliases } = commandSubject(line);
  expect([...texts, ...aliases]).toContain("rm -r x");
});

test("a command that is only mentioned is no alias", () => {
  expect(commandSubject("echo 'rm -r x'").aliases).toEqual(["echo rm -r x"]);
});
