import js from "@eslint/js";

const markupSinks = ["innerHTML", "outerHTML", "insertAdjacentHTML", "srcdoc", "cookie"];

export default [
  js.configs.recommended,
  {
    rules: {
      // tsc knows the browser's globals, and checks names.
      "no-undef": "off",
      eqeqeq: "error",
      "no-eval": "error",
      "no-shadow": "error",
      "no-var": "error",
      "prefer-const": "error",
      "max-lines": ["error", 250],
      "no-restricted-properties": ["error", ...markupSinks.map((property) => ({ property }))],
    },
  },
];
