import type { ReactElement } from "react";
import { useStore } from "../store.js";
import type { Tab } from "../tabs/tab.js";
import { keepFocus } from "./icon-button.js";

const ARROWS: readonly (readonly [name: string, symbol: string, final: string])[] = [
  ["Left", "←", "D"],
  ["Down", "↓", "B"],
  ["Up", "↑", "A"],
  ["Right", "→", "C"],
];

/** The keys that a phone's keyboard lacks. Ctrl stays down for the next key. */
export function KeyRow({ tab }: { tab: Tab }): ReactElement {
  const control = useStore(tab.local, (local) => local.control);
  const press = (data: string): void => {
    tab.offer({ type: "key.pressed" });
    tab.view?.renderer.terminal.input(data);
  };
  const arrow = (final: string): void => {
    const application = tab.view?.renderer.terminal.modes.applicationCursorKeysMode;
    press(control ? `\x1b[1;5${final}` : `\x1b${application ? "O" : "["}${final}`);
  };
  const toggleControl = (): void => {
    tab.local.update({ control: !control });
    tab.focus();
  };
  return (
    <fieldset className="key-row" data-writes aria-label="Terminal keys" onMouseDown={keepFocus}>
      <button type="button" onClick={() => press("\x1b")}>
        Esc
      </button>
      <button type="button" onClick={() => press("\t")}>
        Tab
      </button>
      <button type="button" aria-pressed={control} onClick={toggleControl}>
        Ctrl
      </button>
      {ARROWS.map(([name, symbol, final]) => (
        <button key={name} type="button" aria-label={name} onClick={() => arrow(final)}>
          {symbol}
        </button>
      ))}
    </fieldset>
  );
}
