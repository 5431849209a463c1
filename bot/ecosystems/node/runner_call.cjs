// Notes how a test runner was started, so that experiments can start it alone. See proof/runner_call.py.
"use strict";
// Taken before any test runs, since tests replace the functions of `fs`.
const { existsSync, readdirSync, writeFileSync } = require("fs");
const path = require("path");

const FILE = path.join(__dirname, "..", "runner-call.json");
const markFiles = () => readdirSync(path.join(__dirname, "..", "marks")).length;

// What c8 and nyc pass down to measure coverage is left out. It would take longer than a few tests.
function withoutCoverage({ NODE_V8_COVERAGE, ...variables }) {
  for (const name of Object.keys(variables).filter((each) => each.startsWith("NODE_PRELOAD_"))) {
    const files = variables[name].split(path.delimiter);
    variables[name] = files.filter((file) => !file.includes("/nyc/lib/")).join(path.delimiter);
  }
  return variables;
}

// Call this before the process changes anything. What it gives is for the end of a runner's first process.
module.exports = function callNoter() {
  const words = [process.execPath, ...process.execArgv, ...process.argv.slice(1)];
  const call = JSON.stringify({ folder: process.cwd(), words, variables: withoutCoverage(process.env) });
  const before = markFiles();
  // Of a command's several runners, the first that executes changed code is the one to ask.
  return () => markFiles() > before && !existsSync(FILE) && writeFileSync(FILE, call);
};
