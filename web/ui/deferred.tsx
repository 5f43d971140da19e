import { Component, type ReactNode, Suspense } from "react";
import type { Workspace } from "../tabs/workspace.js";
import { panels } from "./panels.js";

interface DeferredProps {
  readonly workspace: Workspace;
  readonly children: ReactNode;
}

/**
 * Holds parts whose code is fetched on first use. If the daemon is away or has been upgraded by then,
 * the part closes with a message, and the terminals stay.
 */
export class Deferred extends Component<DeferredProps, { failed: boolean }> {
  override state: { failed: boolean } = { failed: false };

  static getDerivedStateFromError(): { failed: boolean } {
    return { failed: true };
  }

  override componentDidCatch(): void {
    panels.update({ dialog: undefined, inspector: false, history: undefined });
    this.props.workspace.say({
      text: "That part of the page did not load. Reload once the daemon is running.",
      action: { label: "Reload", run: () => location.reload() },
    });
  }

  override componentDidUpdate({ children }: DeferredProps): void {
    if (this.state.failed && children !== this.props.children) this.setState({ failed: false });
  }

  override render(): ReactNode {
    return !this.state.failed && <Suspense>{this.props.children}</Suspense>;
  }
}
