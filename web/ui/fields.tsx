// The parts of the dialogs' forms.

import type { ComponentProps, ReactElement } from "react";

/** For a field that takes a name, which the browser must not correct. */
export const VERBATIM: ComponentProps<"input"> = {
  autoComplete: "off",
  autoCapitalize: "off",
  spellCheck: false,
};

interface SelectProps {
  readonly label: string;
  readonly value: string | undefined;
  /** Each value with its text. */
  readonly options: readonly (readonly string[])[];
  onChange(value: string): void;
}

export function Select({ label, value = "", options, onChange }: SelectProps): ReactElement {
  return (
    <label>
      {label}
      <select value={value} onChange={({ target }) => onChange(target.value)}>
        {options.map(([each, text]) => (
          <option key={each} value={each}>
            {text}
          </option>
        ))}
      </select>
    </label>
  );
}

/** What a field offers whose `list` is this id. */
export function Suggestions({ id, names }: { id: string; names: readonly string[] }): ReactElement {
  return (
    <datalist id={id}>
      {[...new Set(names)].map((name) => (
        <option key={name} value={name} />
      ))}
    </datalist>
  );
}
