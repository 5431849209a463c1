// Node loads this at start-up, through NODE_OPTIONS. It makes the test runners below report each test.
"use strict";
const fs = require("fs");
const path = require("path");
const { inspect } = require("util");

const OWNER = "RALPH_REPORTING";
const MESSAGE_LENGTH = 2000;
const { root, only } = JSON.parse(fs.readFileSync(path.join(__dirname, "..", "request.json"), "utf8"));
const output = (suffix) => path.join(__dirname, "..", "out", `${process.pid}.${suffix}`);
const fromRoot = (file) => path.relative(fs.realpathSync(root), file);
const isWanted = (file) => !only || !only.files.length || only.files.includes(file);
const wantedFiles = () => (only ? only.files.map((file) => path.relative(process.cwd(), path.join(root, file))) : []);
const described = (error) => String((error && error.stack) || error);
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
  process.argv.splice(2, Infinity, ...kept, ...flags, ...wantedFiles().map(fileFilter));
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
  const fileOf = (test) => (test.file ? fromRoot(test.file) : undefined);
  const prepare = (suite) => {
    suite.bail(false);
    suite.tests = suite.tests.filter((test) => isWanted(fileOf(test)));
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
      write(fileOf(test), id, statuses[event], undefined, error && described(error));
    }
    return emit.apply(this, arguments);
  };
}

// A second --test-reporter breaks a command that has its own, so this listens to the root test instead.
function watchNodeTest(script) {
  const file = fromRoot(script);
  if (process.env.NODE_TEST_CONTEXT && !isWanted(file)) process.exit(0);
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
    write(id, test.skip || test.todo ? "skipped" : status, test.line, error && described(error));
  };
  const hook = require("async_hooks").createHook({
    init(_id, type, _trigger, resource) {
      if (type !== "Test") return;
      hook.disable();
      fs.writeFileSync(output("loaded"), "");
      // The root test is still being built: it has its stream of events a moment later.
      queueMicrotask(() => {
        if (!resource.reporter) return;
        resource.reporter.on("test:start", (test) => (names[test.nesting] = test.name));
        resource.reporter.on("test:pass", finished("passed")).on("test:fail", finished("failed"));
      });
    },
  });
  hook.enable();
  process.on("uncaughtExceptionMonitor", (error) => (crash = described(error)));
  process.on("exit", (code) => {
    if (code && !reported) write(file, "unloaded", undefined, crash);
  });
}

// AVA runs each file in a thread, which tells the main one of every test.
function watchAvaThread(port, script) {
  const file = fromRoot(script);
  const write = caseWriter().bind(null, file);
  const statuses = { "test-passed": "passed", "test-failed": "failed" };
  let hasTests = false;
  const { postMessage } = port;
  port.postMessage = function (message) {
    const { type, title, skip, todo, knownFailing, err } = message.ava || {};
    const details = ((err && err.formattedDetails) || []).map((each) => `${each.label} ${each.formatted}`);
    const opening = details.length ? `AssertionError: ${details.join(" ").replace(/\s+/g, " ")}\n` : "";
    const account = err && opening + (err.stack || err.message);
    if (type === "selected-test") {
      hasTests = true;
      write(`${file}::${title}`, skip || todo ? "skipped" : "unfinished");
    } else if (type in statuses) {
      write(`${file}::${title}`, knownFailing && !err ? "skipped" : statuses[type], undefined, account);
    } else if (type === "uncaught-exception" && !hasTests) {
      write(file, "unloaded", undefined, account);
    }
    return postMessage.apply(this, arguments);
  };
}

// All of tape's files share one process, so a test's file is read from the stack when it is declared.
function watchTape({ prototype }) {
  const write = caseWriter();
  const declared = [];
  let running;
  const watch = (test, report) => {
    test.on("result", (result) => {
      if (typeof result === "string" || result.ok || result.todo) return;
      const values = "expected" in result ? `: expected ${inspect(result.expected)}, got ${inspect(result.actual)}` : "";
      report("failed", `AssertionError: ${result.name}${values}\n${described(result.error)}`);
    });
    test.on("test", (subtest) => watch(subtest, report));
  };
  const { push } = prototype;
  prototype.push = function (test) {
    const frames = new Error().stack.split("\n").filter((frame) => !frame.includes("/node_modules/"));
    const place = /(?:\(|at )(?:file:\/\/)?(\/.+):(\d+):\d+/.exec(frames.join("\n"));
    const file = place ? fromRoot(place[1]) : undefined;
    if (!isWanted(file)) return;
    const id = [file, test.name].filter(Boolean).join("::");
    const report = (status, message) => write(file, id, status, place ? Number(place[2]) : undefined, message);
    declared.push(report);
    test.once("prerun", () => {
      declared.splice(0).forEach((other) => other("unfinished"));
      running = report;
    });
    test.once("end", () => report(test._skip || test._todo ? "skipped" : "passed"));
    watch(test, report);
    return push.apply(this, arguments);
  };
  process.on("uncaughtExceptionMonitor", (error) => running && running("failed", described(error)));
}

function whenTapeLoads() {
  const { prototype } = require("module");
  const { load } = prototype;
  prototype.load = function (file) {
    load.apply(this, arguments);
    if (!file.endsWith("/node_modules/tape/lib/results.js") || process.env[OWNER]) return;
    process.env[OWNER] = "1";
    watchTape(this.exports);
  };
}

// tap runs each file in a process, whose output is its report.
function watchTapFile(script) {
  const file = fromRoot(script);
  if (process.env.TAP_CHILD_ID && !isWanted(file)) {
    fs.writeSync(1, "1..0\n");
    process.exit(0);
  }
  process.env.TAP_BAIL = "0";
  const report = fs.openSync(output("tap"), "a");
  const { writeSync } = fs;
  writeSync(report, `${file}\n`);
  const { write } = process.stdout;
  process.stdout.write = function (text) {
    writeSync(report, text);
    return write.apply(this, arguments);
  };
  process.on("uncaughtExceptionMonitor", (error) => writeSync(report, `\nBail out! ${described(error)}\n`));
}

function main() {
  // A test run that a test has started is not the suite's.
  if (process.env[OWNER]) return;
  const { isMainThread, parentPort, workerData } = require("worker_threads");
  const given = process.argv[1] || "";
  const script = fs.existsSync(given) && fs.statSync(given).isFile() ? fs.realpathSync(given) : "";
  const mocha = /^(.*\/node_modules\/mocha)\/(bin\/_?mocha|lib\/cli\/\w+)(\.c?js)?$/.exec(script);
  if (!isMainThread) {
    const { file, projectDir, workerThreads } = (workerData && workerData.options) || {};
    if (!(file && projectDir && workerThreads)) return;
    watchAvaThread(parentPort, file);
  } else if (process.execArgv.includes("--test")) return;
  else if (mocha) return watchMocha(mocha[1]);
  else if (/\/ava\/entrypoints\/cli\.m?js$/.test(script)) return process.argv.push("--no-fail-fast", ...wantedFiles());
  else if (/\/jest(-cli)?\/bin\/jest\.js$/.test(script)) watchJest();
  else if (/\/vitest\/vitest\.mjs$/.test(script)) watchVitest();
  else if (script && (process.env.NODE_TEST_CONTEXT || isTestOf("node:test", script))) watchNodeTest(script);
  else if (script && (process.env.TAP_CHILD_ID || isTestOf("tap", script))) watchTapFile(script);
  else return whenTapeLoads();
  process.env[OWNER] = "1";
}

function isTestOf(runner, script) {
  if (script.includes("/node_modules/")) return false;
  const source = fs.readFileSync(script, "utf8");
  return new RegExp(`(from |require\\()["']${runner}["']`).test(source) && /\b(test|it|describe)\(/.test(source);
}

main();
