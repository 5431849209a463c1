// Node loads this at start-up, through NODE_OPTIONS. It makes the test runners below report each test.
"use strict";
const fs = require("fs");
const path = require("path");
const { inspect } = require("util");

const OWNER = "RALPH_REPORTING";
// The process id of the runner's first process, for those that it starts.
const TOP = "RALPH_TOP_PROCESS";
const MESSAGE_LENGTH = 2000;
const { root, only, has_marks: hasMarks } = JSON.parse(fs.readFileSync(path.join(__dirname, "..", "request.json"), "utf8"));
const output = (suffix) => path.join(__dirname, "..", "out", `${process.pid}.${suffix}`);
const fromRoot = (file) => path.relative(fs.realpathSync(root), file);
const isWanted = (file) => !only || !only.files.length || only.files.includes(file);
const wantedFiles = () => (only ? only.files.map((file) => path.relative(process.cwd(), path.join(root, file))) : []);
const described = (error) => String((error && error.stack) || error);
const escaped = (text) => text.replace(/[.*+?^${}()|[\]\\/]/g, "\\$&");

// Taken before any test runs, since tests replace the functions of `fs`.
const { existsSync, ftruncateSync, openSync, readFileSync, writeSync } = fs;
const failureNote = (top) => path.join(__dirname, "..", "out", `${top}.failed`);

// Gives the file and name of the running test, as far as they are known.
let runningTest = () => [];
if (hasMarks) {
  const realRoot = fs.realpathSync(root);
  require("./marks.cjs")((file) => path.relative(realRoot, file), () => runningTest());
}

const noteCall = hasMarks && require("./runner_call.cjs")();

// Gives a function that tells the runner's first process that a failure has been reported by test.
function failureNoter() {
  const note = failureNote(process.env[TOP] || process.pid);
  let isNoted = false;
  return () => (isNoted = isNoted || Boolean(openSync(note, "a")));
}

function caseWriter() {
  const report = openSync(output("cases"), "a");
  const noteFailure = failureNoter();
  return (file, id, status, line, message) => {
    const record = { id, status, path: file, line, message: (message || "").slice(0, MESSAGE_LENGTH) };
    writeSync(report, JSON.stringify(record) + "\n");
    if (status === "failed" || status === "unloaded") noteFailure();
  };
}

// Notes that tests are yet to be named, and gives the function that takes the note back.
function expectTests(where, file) {
  const note = openSync(output("started"), "w");
  writeSync(note, JSON.stringify({ id: `the rest of ${where}`, status: "unlisted", path: file }));
  return () => ftruncateSync(note);
}

// The same for a runner that loads all files in one go. If one can't load, its exit code says so.
function expectTestsToLoad(runner) {
  const listed = expectTests(runOf(runner));
  atLastExit(() => process.exitCode && listed());
  return listed;
}

const runOf = (runner) => `the run of ${runner} in ${fromRoot(process.cwd()) || "."}/`;

// Runs `listener` after all other listeners of "exit", some of which set the exit code.
function atLastExit(listener) {
  const { emit, reallyExit } = process;
  process.reallyExit = function () {
    listener(); // a listener of "exit" can end the process itself
    return reallyExit.call(this, process.exitCode || 0);
  };
  process.emit = function (event) {
    const result = emit.apply(this, arguments);
    if (event === "exit") listener();
    return result;
  };
}

// Makes the runner's first process exit with 0 if failures that were reported by test explain its exit code.
function exitWellIfExplained(isExplained = () => existsSync(failureNote(process.pid))) {
  if (process.env[TOP]) return;
  process.env[TOP] = process.pid;
  atLastExit(() => {
    if (process.exitCode && isExplained()) process.exitCode = 0;
    if (noteCall) noteCall();
  });
}

function hasFailuresIn(report) {
  try {
    return JSON.parse(readFileSync(report, "utf8")).testResults.some((file) => file.status === "failed");
  } catch {
    return false;
  }
}

// A runner's arguments, with `flags` in place of those that match `replaced`, and with the wanted tests.
function withArguments(given, flags, replaced, fileFilter) {
  const kept = given.filter((word, index, words) => {
    const before = words[index - 1] || "";
    const isValue = replaced.test(before) && !before.includes("=") && (!/bail/.test(before) || /^\d+$/.test(word));
    // The coverage of a few picked tests tells nothing, and takes long to work out.
    return !replaced.test(word) && !isValue && !(only && /^--coverage(=true)?$/.test(word));
  });
  // One failure must not hide the results of the other tests.
  flags.push("--bail=0");
  if (only && !kept.includes("--passWithNoTests")) flags.push("--passWithNoTests");
  if (only && only.titles.length && !kept.some((word) => /^(-t|--testNamePattern)/.test(word))) {
    flags.push(`--testNamePattern=${only.titles.map(escaped).join("|")}`);
  }
  return [...kept, ...flags, ...wantedFiles().map(fileFilter)];
}

// Gives the arguments that Jest is to get in place of these.
function watchJest(given) {
  exitWellIfExplained(() => hasFailuresIn(output("jest")));
  if (!given.some((word) => /^(-v|-h|--(version|help|showConfig|listTests|clearCache))$/.test(word))) {
    // A test can end this very process, so only the report shows that the run was whole.
    const listed = expectTests(runOf("Jest"));
    atLastExit(() => existsSync(output("jest")) && listed());
  }
  const flags = ["--json", "--ci", "--testLocationInResults", `--outputFile=${output("jest")}`];
  return withArguments(given, flags, /^--(bail|outputFile)\b/, escaped);
}

// Toolkits such as react-scripts start Jest in their own process. Gives the exports that they are to get.
function watchJestAsLibrary(loaded) {
  const run = (given = process.argv.slice(2), ...rest) => loaded.run(watchJest(given), ...rest);
  return Object.defineProperties({}, { ...Object.getOwnPropertyDescriptors(loaded), run: { value: run, enumerable: true } });
}

function watchVitest() {
  const reporters = ["default", "json", path.join(__dirname, "stray_errors.mjs")];
  const flags = [...reporters.map((each) => `--reporter=${each}`), `--outputFile.json=${output("vitest")}`];
  process.argv.push(...withArguments(process.argv.splice(2), flags, /^--(bail\b|outputFile($|=|\.json))/, String));
  exitWellIfExplained(() => !process.env.RALPH_STRAY_ERRORS && hasFailuresIn(output("vitest")));
  atLastExit(expectTests(runOf("Vitest")));
}

// Mocha takes one reporter only, so this listens to its runner.
function watchMocha(folder) {
  const statuses = { pass: "passed", fail: "failed", pending: "skipped" };
  const fileOf = (test) => (test.file ? fromRoot(test.file) : undefined);
  const titlesOf = (test) => (test.titlePath ? test.titlePath() : [test.fullTitle()]);
  const waiting = new Set();
  let write, listed;
  const idOf = (test) => [fileOf(test), ...titlesOf(test)].filter(Boolean).join("::");
  const report = (test, status, error) => write(fileOf(test), idOf(test), status, undefined, error && described(error));
  // A file runs whole if it lacks one of the wanted ids, as when a title holds the time.
  const wantedIn = (rootSuite) => {
    const ids = new Set(only ? only.ids : []);
    const missing = new Set(ids);
    if (only) rootSuite.eachTest((test) => missing.delete(idOf(test)));
    const whole = new Set([...missing].map((id) => id.split("::")[0]));
    const runsWhole = (file) => !only || !only.titles.length || whole.has(file);
    return (test) => isWanted(fileOf(test)) && (runsWhole(fileOf(test)) || ids.has(idOf(test)));
  };
  const prepare = (suite, runner, wanted = wantedIn(suite)) => {
    suite.bail(false);
    suite.tests = suite.tests.filter(wanted);
    const isPicked = (test) => Boolean(test.fullTitle().match(runner._grep)) !== Boolean(runner._invert);
    suite.tests.filter(isPicked).forEach((test) => waiting.add(test));
    suite.suites.forEach((inner) => prepare(inner, runner, wanted));
  };
  const loaded = require(folder);
  const Mocha = loaded.Mocha || loaded.default || loaded;
  // Not earlier than the loading of tests, since the program may hand over to a second process.
  for (const method of ["loadFiles", "loadFilesAsync"]) {
    const load = Mocha.prototype[method];
    Mocha.prototype[method] = function () {
      listed = listed || expectTestsToLoad("Mocha");
      return load.apply(this, arguments);
    };
  }
  const { emit } = loaded.Runner.prototype;
  let main;
  loaded.Runner.prototype.emit = function (event, test, error) {
    if (event === "start" && !main) {
      main = this;
      process.env[OWNER] = "1";
      write = caseWriter();
      exitWellIfExplained();
      prepare(this.suite, this);
      waiting.forEach((each) => report(each, "unfinished"));
      if (listed) listed();
      const names = new Map(hasMarks ? [...waiting].map((each) => [each, [fileOf(each), titlesOf(each).join("::")]]) : []);
      runningTest = () => names.get(this.currentRunnable) || [];
    } else if (this === main && event in statuses) {
      waiting.delete(test);
      report(test, statuses[event], error);
      // When a hook fails, the rest of its suite is never started.
      if (test.type === "hook" && test.parent.eachTest) {
        test.parent.eachTest((each) => waiting.delete(each) && report(each, "failed", error));
      }
    }
    return emit.apply(this, arguments);
  };
}

// A second --test-reporter breaks a command that has its own, so this listens to the root test instead.
function watchNodeTest(script) {
  const file = fromRoot(script);
  if (process.env.NODE_TEST_CONTEXT && !isWanted(file)) process.exit(0);
  const write = caseWriter().bind(null, file);
  const listed = expectTests(file, file);
  exitWellIfExplained();
  const names = [];
  const declared = [];
  let hasEnded = false;
  let hasFailed = false;
  let crash = "";
  const finished = (status) => (test) => {
    const error = test.details.error && (test.details.error.cause || test.details.error);
    const isGroup = test.details.type === "suite";
    if (isGroup && (!error || test.details.error.failureType === "subtestsFailed")) return;
    hasFailed = hasFailed || status === "failed";
    const id = [file, ...names.slice(0, test.nesting), test.name].join("::");
    write(id, test.skip || test.todo ? "skipped" : status, test.line, error && described(error));
  };
  const listenTo = (rootTest) => {
    if (!rootTest.reporter) return;
    rootTest.reporter.on("test:start", (test) => (names[test.nesting] = test.name));
    rootTest.reporter.on("test:pass", finished("passed")).on("test:fail", finished("failed"));
    rootTest.reporter.on("test:plan", (plan) => (hasEnded = hasEnded || plan.nesting === 0));
  };
  const { createHook, executionAsyncResource } = require("async_hooks");
  // For each asynchronous operation, the test that has started it.
  const owners = new WeakMap();
  const init = (_id, type, _trigger, resource) => {
    if (hasMarks) owners.set(resource, type === "Test" ? resource : owners.get(executionAsyncResource()));
    if (type !== "Test" || declared.push(resource) > 1) return;
    fs.writeFileSync(output("loaded"), "");
    // The root test is still being built: it has its stream of events a moment later.
    queueMicrotask(() => listenTo(resource));
  };
  createHook({ init }).enable();
  process.on("uncaughtExceptionMonitor", (error) => (crash = described(error)));
  const titles = (test) => (test.parent ? [...titles(test.parent), test.name] : []);
  runningTest = () => [file, titles(owners.get(executionAsyncResource()) || {}).join("::")];
  // This listener comes before the runner's own, which would report the tests that are left as cancelled.
  process.on("exit", (code) => {
    const isLeft = (test) => test.parent && test.constructor.name === "Test" && !test.endTime && !test.filtered;
    const left = hasEnded ? [] : declared.filter(isLeft);
    left.forEach((test) => write([file, ...titles(test)].join("::"), "unfinished"));
    if (code && !hasFailed && !left.length) write(file, "unloaded", undefined, crash);
    listed();
  });
}

function watchAva() {
  // In AVA's patterns only `*` is special. A command with its own would run those tests besides.
  const titles = only && !process.argv.some((word) => /^(-m|--match)\b/.test(word)) ? only.titles : [];
  process.argv.push("--no-fail-fast", ...wantedFiles(), ...titles.map((title) => `--match=${title.replace(/\W+/g, "*")}`));
  exitWellIfExplained();
}

// AVA runs each file in a thread or a process, which tells the main one of every test by `port[method]`.
function watchAvaWorker(script, port, method) {
  const file = fromRoot(script);
  const write = caseWriter().bind(null, file);
  runningTest = () => [file];
  const statuses = { "test-passed": "passed", "test-failed": "failed" };
  const send = port[method];
  port[method] = function (message) {
    const { type, title, skip, todo, knownFailing, err } = message.ava || {};
    const details = ((err && (err.formattedDetails || err.values)) || []).map((each) => `${each.label} ${each.formatted}`);
    const opening = details.length ? `AssertionError: ${details.join(" ").replace(/\s+/g, " ")}\n` : "";
    const account = err && opening + (err.stack || err.message);
    if (type === "selected-test") {
      write(`${file}::${title}`, skip || todo ? "skipped" : "unfinished");
    } else if (type in statuses) {
      write(`${file}::${title}`, knownFailing && !err ? "skipped" : statuses[type], undefined, account);
    } else if (["uncaught-exception", "unhandled-rejection", "hook-failed"].includes(type)) {
      write(file, "unloaded", undefined, account);
    }
    return send.apply(this, arguments);
  };
}

// A process learns its file from a message. A listener for that would keep it alive.
function watchAvaProcess() {
  const { emit } = process;
  process.emit = function (event, message) {
    const { type, options } = (event === "message" && message && message.ava) || {};
    if (type === "options") watchAvaWorker(options.file, process, "send");
    return emit.apply(this, arguments);
  };
}

// The nearest place in the stack that is the project's own.
function callerPlace(stack = new Error().stack) {
  const frames = stack.split("\n").filter((frame) => !frame.includes("/node_modules/"));
  const place = /(?:\(|at )(?:file:\/\/)?(\/.+):(\d+):\d+/.exec(frames.join("\n"));
  return place ? { file: fromRoot(place[1]), line: Number(place[2]) } : {};
}

// All of tape's files share one process, so a test's file is read from the stack when it is declared.
function watchTape({ prototype }) {
  const write = caseWriter();
  const listed = expectTestsToLoad("tape");
  exitWellIfExplained();
  const declared = [];
  let running;
  // On exit, tape fails each test that has not ended. Those stay unfinished here.
  let isExiting = false;
  process.prependListener("exit", () => (isExiting = true));
  const watch = (test, report) => {
    test.on("result", (result) => {
      if (result.skip || result.todo) return report("skipped");
      if (typeof result === "string" || result.ok) return;
      const values = "expected" in result ? `: expected ${inspect(result.expected)}, got ${inspect(result.actual)}` : "";
      report("failed", `AssertionError: ${result.name}${values}\n${described(result.error)}`);
    });
    test.on("test", (subtest) => (subtest._skip ? report("skipped") : watch(subtest, report)));
  };
  const { push } = prototype;
  prototype.push = function (test) {
    const { file, line } = callerPlace();
    if (!isWanted(file)) return;
    const id = [file, test.name].filter(Boolean).join("::");
    const report = (status, message) => isExiting || write(file, id, status, line, message);
    declared.push(report);
    test.once("prerun", () => {
      declared.splice(0).forEach((other) => other("unfinished"));
      listed();
      running = report;
      runningTest = () => [file, test.name];
    });
    test.once("end", () => report(test._skip || test._todo ? "skipped" : "passed"));
    watch(test, report);
    return push.apply(this, arguments);
  };
  process.on("uncaughtExceptionMonitor", (error) => running && running("failed", described(error)));
  process.on("beforeExit", listed);
}

function smallRunners() {
  const reporting = { caseWriter, exitWellIfExplained, expectTests, expectTestsToLoad, runOf };
  return require("./small_runners.cjs")({ ...reporting, callerPlace, described, fromRoot, isWanted });
}

// For the runners that any script may start.
function whenRunnerLoads() {
  const watchers = {
    "tape/lib/results.js": watchTape,
    "@hapi/lab/lib/index.js": (...loaded) => smallRunners().watchLab(...loaded),
    "jasmine/lib/jasmine.js": (loaded) => smallRunners().watchJasmine(loaded),
    "qunit/qunit/qunit.js": (loaded) => smallRunners().watchQUnit(loaded),
    "jest-cli/build/index.js": watchJestAsLibrary,
  };
  const { prototype } = Module;
  const { load } = prototype;
  prototype.load = function (file) {
    load.apply(this, arguments);
    const name = file.split("/node_modules/").slice(1).pop();
    if (!Object.keys(watchers).includes(name) || process.env[OWNER]) return;
    process.env[OWNER] = "1";
    this.exports = watchers[name](this.exports, file) || this.exports;
  };
}

function watchTap() {
  process.argv.push(...wantedFiles());
  exitWellIfExplained();
}

// tap runs each file in a process, whose output is its report.
function watchTapFile(script) {
  const file = fromRoot(script);
  if (process.env.TAP_CHILD_ID && !isWanted(file)) {
    fs.writeSync(1, "1..0\n");
    process.exit(0);
  }
  process.env.TAP_BAIL = "0";
  runningTest = () => [file];
  exitWellIfExplained();
  atLastExit(expectTests(file, file));
  const report = openSync(output("tap"), "a");
  const noteFailure = failureNoter();
  writeSync(report, `${file}\n`);
  const { write } = process.stdout;
  process.stdout.write = function (text) {
    writeSync(report, text);
    if (/^not ok /m.test(text)) noteFailure();
    return write.apply(this, arguments);
  };
  process.on("uncaughtExceptionMonitor", (error) => {
    writeSync(report, `\nBail out! ${described(error)}\n`);
    noteFailure();
  });
}

const startedScripts = new Set();

function main() {
  const given = process.argv[1] || "";
  // A test run that a test has started is not the suite's.
  if (process.env[OWNER] || startedScripts.has(given)) return;
  startedScripts.add(given);
  const { isMainThread, parentPort, workerData } = require("worker_threads");
  const script = fs.existsSync(given) && fs.statSync(given).isFile() ? fs.realpathSync(given) : "";
  const mocha = /^(.*\/node_modules\/mocha)\/(bin\/_?mocha|lib\/cli\/\w+)(\.c?js)?$/.exec(script);
  const isTap = /\/node_modules\/tap\/(dist\/esm\/run\.mjs|bin\/run\.js)$/.test(script);
  if (!isMainThread) {
    const { file, projectDir, workerThreads } = (workerData && workerData.options) || {};
    if (!(file && projectDir && workerThreads)) return;
    watchAvaWorker(file, parentPort, "postMessage");
  } else if (process.execArgv.includes("--test")) return exitWellIfExplained();
  else if (isTap) return watchTap();
  else if (mocha) return watchMocha(mocha[1]);
  else if (/\/ava\/(entrypoints\/)?cli\.m?js$/.test(script)) return watchAva();
  else if (/\/ava\/lib\/worker\/(subprocess|base)\.js$/.test(script)) watchAvaProcess();
  else if (/\/jest(-cli)?\/bin\/jest\.js$/.test(script)) process.argv.push(...watchJest(process.argv.splice(2)));
  else if (/\/vitest\/(vitest\.mjs|dist\/cli(-wrapper)?\.m?js)$/.test(script)) watchVitest();
  else if (script && (process.env.NODE_TEST_CONTEXT || isTestOf("node:test", script))) watchNodeTest(script);
  else if (script && (process.env.TAP_CHILD_ID || isTestOf("tap", script))) watchTapFile(script);
  else if (/\/uvu\/bin\.js$/.test(script) || (script && isTestOf("uvu", script))) smallRunners().watchUvu();
  else return whenRunnerLoads();
  process.env[OWNER] = "1";
}

function isTestOf(runner, script) {
  if (script.includes("/node_modules/")) return false;
  const source = fs.readFileSync(script, "utf8");
  return new RegExp(`(from |require\\()["']${runner}["']`).test(source) && /\b(test|it|describe)\(/.test(source);
}

// A wrapper such as nyc 14 starts its own script, which then starts the runner in the same process.
const Module = require("module");
const { runMain } = Module;
Module.runMain = function () {
  main();
  return runMain.apply(this, arguments);
};

main();
