// Paths are from the repository's root, where `npm run lint` starts ESLint.
import js from "@eslint/js";
import globals from "globals";

const MARKUP_SINKS = ["innerHTML", "outerHTML", "insertAdjacentHTML"];

export default [
  js.configs.recommended,
  { rules: { eqeqeq: ["error", "always", { null: "ignore" }], "no-var": "error", "prefer-const": "error" } },
  {
    files: ["src/daemon/console/**"],
    languageOptions: { globals: globals.browser },
    rules: {
      // A dialog blocks the stop button and its key.
      "no-alert": "error",
      "no-restricted-properties": [
        "error",
        ...MARKUP_SINKS.map((property) => ({ property, message: "Use dom.js, so that text stays text." })),
      ],
    },
  },
  { files: ["tools/console/**"], languageOptions: { globals: { ...globals.node, ...globals.browser } } },
];
