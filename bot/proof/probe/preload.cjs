// Node loads this at start-up, through NODE_OPTIONS. It makes Jest, Vitest, Mocha and node:test report each test.
"use strict";
const fs = require("fs");
const path = require("path");

const OWNER = "RALPH_REPORTING";
const MESSAGE_LENGTH = 2000;
const { root, only } = JSON.parse(fs.readFileSync(path.join(__dirname, "..", "request.json"), "utf8"));
const output = (suffix) => path.join(__dirname, "..", "out", `${process.pid}.${suffix}`);
const escaped = (text) => text.replace(/[.*+?^${}()|[\]\\/]/g, "\\$&");

function caseWriter() {
  const report = fs.openSync(output("cases"), "a");
  const { writeSync } = fs;
  return (file, id, status, line, message = "") => {
    const record = { id, status, path: file, line, message: message.slice(0, MESSAGE_LENGTH) };
    writeSync(report, JSON.stringify(record) + "\n");
  };
}

function addArguments(flags, replaced, fileFilter) {
  const kept = process.argv.slice(2).filter((word, index, words) => {
    const before = words[index - 1] || "";
    const isValue = replaced.test(before) && !before.includes("=") && (!/bail/.test(before) || /^\d+$/.test(word));
    return !replaced.test(word) && !isValue;
  });
  // One failure must not hide the results of the other tests.
  flags.push("--bail=0");
  if (only && !kept.includes("--passWithNoTests")) flags.push("--passWithNoTests");
  fs.writeFileSync(output("started"), "");
  if (only && only.titles.length && !kept.some((word) => /^(-t|--testNamePattern)/.test(word))) {
    flags.push(`--testNamePattern=${only.titles.map(escaped).join("|")}`);
  }
  const files = only ? only.files.map((file) => path.relative(process.cwd(), path.join(root, file))) : [];
  process.argv.splice(2, Infinity, ...kept, ...flags, ...files.map(fileFilter));
}

function watchJest() {
  const flags = ["--json", "--ci", "--testLocationInResults", `--outputFile=${output("jest")}`];
  addArguments(flags, /^--(bail|outputFile)\b/, escaped);
}

function watchVitest() {
  const flags = ["--reporter=default", "--reporter=json", `--outputFile.json=${output("jest")}`];
  addArguments(flags, /^--(bail\b|outputFile($|=|\.json))/, String);
}

// Mocha takes one reporter only, so this listens to its runner.
function watchMocha(folder) {
  const statuses = { test: "unfinished", pass: "passed", fail: "failed", pending: "skipped" };
  const top = fs.realpathSync(root);
  const fileOf = (test) => (test.file ? path.relative(top, test.file) : undefined);
  const prepare = (suite) => {
    suite.bail(false);
    if (only && only.files.length) suite.tests = suite.tests.filter((test) => only.files.includes(fileOf(test)));
    suite.suites.forEach(prepare);
  };
  const { prototype } = require(folder).Runner;
  const { emit } = prototype;
  let write;
  prototype.emit = function (event, test, error) {
    if (event === "start" && !write) {
      // Not earlier, since the program may hand over to a second process.
      process.env[OWNER] = "1";
      write = caseWriter();
      prepare(this.suite);
    } else if (write && event in statuses) {
      const titles = test.titlePath ? test.titlePath() : [test.fullTitle()];
      const id = [fileOf(test), ...titles].filter(Boolean).join("::");
      write(fileOf(test), id, statuses[event], undefined, error && String(error.stack || error));
    }
    return emit.apply(this, arguments);
  };
}

// A second --test-reporter breaks a command that has its own, so this listens to the root test instead.
function watchNodeTest(script) {
  const file = path.relative(fs.realpathSync(root), script);
  if (only && process.env.NODE_TEST_CONTEXT && !only.files.includes(file)) process.exit(0);
  const write = caseWriter().bind(null, file);
  const names = [];
  let reported = false;
  let crash = "";
  const finished = (status) => (test) => {
    const error = test.details.error && (test.details.error.cause || test.details.error);
    const isGroup = test.details.type === "suite";
    if (isGroup && (!error || test.details.error.failureType === "subtestsFailed")) return;
    reported = true;
    const id = [file, ...names.slice(0, test.nesting), test.name].join("::");
    write(id, test.skip || test.todo ? "skipped" : status, test.line, error && String(error.stack || error));
  };
  const hook = require("async_hooks").createHook({
    init(_id, type, _trigger, resource) {
      if (type !== "Test") return;
      hook.disable();
      // The root test is still being built: it has its stream of events a moment later.
      queueMicrotask(() => {
        if (!resource.reporter) return;
        resource.reporter.on("test:start", (test) => (names[test.nesting] = test.name));
        resource.reporter.on("test:pass", finished("passed")).on("test:fail", finished("failed"));
      });
    },
  });
  hook.enable();
  process.on("uncaughtExceptionMonitor", (error) => (crash = String((error && error.stack) || error)));
  process.on("exit", (code) => {
    if (code && !reported) write(file, "unloaded", undefined, crash);
  });
}

function main() {
  // A test run that a test has started is not the suite's.
  if (process.env[OWNER] || !require("worker_threads").isMainThread) return;
  const given = process.argv[1];
  if (!given || process.execArgv.includes("--test")) return;
  if (!fs.existsSync(given) || !fs.statSync(given).isFile()) return;
  const script = fs.realpathSync(given);
  const mocha = /^(.*\/node_modules\/mocha)\/(bin\/_?mocha|lib\/cli\/\w+)(\.c?js)?$/.exec(script);
  if (mocha) return watchMocha(mocha[1]);
  if (/\/jest(-cli)?\/bin\/jest\.js$/.test(script)) watchJest();
  else if (/\/vitest\/vitest\.mjs$/.test(script)) watchVitest();
  else if (process.env.NODE_TEST_CONTEXT || importsNodeTest(script)) watchNodeTest(script);
  else return;
  process.env[OWNER] = "1";
}

function importsNodeTest(script) {
  if (script.includes("/node_modules/")) return false;
  const source = fs.readFileSync(script, "utf8");
  return /["']node:test["']/.test(source) && /\b(test|it|describe)\(/.test(source);
}

main();
