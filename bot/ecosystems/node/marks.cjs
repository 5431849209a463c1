// Records which test executes which mark. The marked sources call `process.ralphMark`, because `process`
// is all that Jest's and Vitest's own contexts share with this one.
"use strict";
// Taken before any test runs, since tests replace the functions of `fs`.
const { closeSync, openSync, writeSync } = require("fs");
const path = require("path");

const FILE = path.join(__dirname, "..", "marks", `${process.pid}.node`);

// The file and titles of the test that Vitest or Jest is running in this context.
function testOf(context) {
  const vitest = context.__vitest_worker__;
  if (vitest) {
    const titles = (task) => (task && !task.filepath ? [...titles(task.suite), task.name].filter(Boolean) : []);
    return [vitest.filepath, titles(vitest.current).join("::")];
  }
  const jest = context[Symbol.for("$$jest-matchers-object")];
  return jest && [jest.state.testPath, jest.state.currentTestName];
}

// `running` gives the same for the other runners, with the file's path from the root.
module.exports = function recordMarks(fromRoot, running) {
  const seen = new Set();
  process.ralphMark = (mark, context) => {
    const own = testOf(context);
    const [file, name] = own || running();
    const key = `${mark}\t${file}\t${name}`;
    if (seen.has(key)) return;
    seen.add(key);
    const report = openSync(FILE, "a");
    writeSync(report, `${mark}\t${(own && file ? fromRoot(file) : file) || ""}\t${(name || "").split("\n")[0]}\n`);
    closeSync(report);
  };
};
