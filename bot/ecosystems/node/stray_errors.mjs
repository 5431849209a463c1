// A Vitest reporter that notes errors outside any test, which Vitest's JSON report leaves out.
const note = (_files, errors) => {
  if (errors?.length) process.env.RALPH_STRAY_ERRORS = "1";
};

export default class {
  onFinished = note; // up to Vitest 3
  onTestRunEnd = note;
}
