import type { LucideIcon } from "lucide-react";
import type { ComponentProps, MouseEvent, ReactElement } from "react";

export interface IconButtonProps extends ComponentProps<"button"> {
  readonly icon: LucideIcon;
  readonly label: string;
  /** Shown in the tooltip after the label, such as the shortcut. */
  readonly hint?: string;
  /** Also show the label, where there is room. */
  readonly labelled?: boolean;
}

/** For `onMouseDown`: a click on a control leaves the keyboard in the terminal. */
export function keepFocus(event: MouseEvent): void {
  event.preventDefault();
}

export function IconButton({ icon: Icon, label, hint, labelled, ...rest }: IconButtonProps): ReactElement {
  return (
    <button
      type="button"
      className="icon-button"
      aria-label={label}
      title={hint ? `${label} (${hint})` : label}
      onMouseDown={keepFocus}
      {...rest}
    >
      <Icon size={15} aria-hidden />
      {labelled && <span className="label">{label}</span>}
    </button>
  );
}
