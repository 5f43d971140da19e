import type { LucideIcon } from "lucide-react";
import type { ReactElement } from "react";

interface IconButtonProps {
  readonly icon: LucideIcon;
  readonly label: string;
  /** It stays focusable, so that stepping to the end of the timeline does not drop the focus. */
  readonly disabled?: boolean;
  onClick(): void;
}

export function IconButton({ icon: Icon, label, disabled, onClick }: IconButtonProps): ReactElement {
  return (
    <button
      type="button"
      className="inspector-icon"
      aria-label={label}
      aria-disabled={disabled}
      title={label}
      onClick={disabled ? undefined : onClick}
    >
      <Icon size={15} aria-hidden />
    </button>
  );
}
