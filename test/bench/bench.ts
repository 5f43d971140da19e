import type { Browser } from "playwright-core";
import { createTunnelClient } from "../../clients/sdk/index.js";
import { Troupe } from "../support/troupe.js";
import type { Contender } from "./contenders/contender.js";
import { startTmux, type Tmux } from "./contenders/tmux.js";
import { troupeContender } from "./contenders/troupe.js";
import { startTtyd } from "./contenders/ttyd.js";
import { startZellij } from "./contenders/zellij.js";
import type { Figure } from "./figures.js";
import type { Trial } from "./sampling.js";
import type { Scope } from "./scope.js";
import { startSlowLink } from "./slow-link.js";
import { View, type ViewOptions } from "./view.js";
import type { Workloads } from "./workloads.js";

/** The default export of each file in cases/. It throws if its work did not really happen. */
export type Case = (bench: Bench) => AsyncIterable<Figure>;

interface Settings {
  quick: boolean;
  withPeers: boolean;
  browser: () => Promise<Browser>;
  workloads: Workloads;
}

/** What one case works with. Each contender starts fresh when it is first asked for, and ends with the case. */
export class Bench {
  readonly workloads: Workloads;
  private troupeStarted: Promise<Troupe> | undefined;
  private tmuxStarted: Promise<Tmux> | undefined;
  private contendersStarted: Promise<Contender[]> | undefined;

  constructor(
    readonly scope: Scope,
    private readonly settings: Settings,
  ) {
    this.workloads = settings.workloads;
  }

  /** A size or a count: the real one, or the one for --quick. */
  pick<T>(full: T, quick: T) {
    return this.settings.quick ? quick : full;
  }

  /** The built product, with its defaults. */
  troupe() {
    this.troupeStarted ??= this.scope
      .own(
        () => new Troupe(),
        // After Ctrl+C, the first try may meet a daemon that is just ending.
        (troupe) => troupe.close().catch(() => troupe.close()),
      )
      .then((troupe) => this.scope.own(() => troupe.start(), Boolean));
    return this.troupeStarted;
  }

  /** The SDK's other client of that daemon. */
  async tunnel() {
    const { socket } = (await this.troupe()).ready;
    return this.scope.own(
      () => createTunnelClient({ socket }),
      (client) => client.close(),
    );
  }

  /** Undefined when the peers are skipped. */
  async tmux() {
    if (this.settings.withPeers) this.tmuxStarted ??= startTmux(this.scope);
    return this.tmuxStarted;
  }

  /** All that have a page, Troupe first. */
  contenders() {
    this.contendersStarted ??= (async () => {
      const troupe = troupeContender(await this.troupe());
      const tmux = await this.tmux();
      if (!tmux) return [troupe];
      return [
        troupe,
        await startTtyd(this.scope),
        await startTtyd(this.scope, tmux),
        await startZellij(this.scope),
      ];
    })();
    return this.contendersStarted;
  }

  /** A page with a fresh shell at its prompt, in a browser context of its own. */
  async view(contender: Contender, options: ViewOptions & { slow?: boolean } = {}) {
    const port = options.slow ? await startSlowLink(this.scope, contender.port) : contender.port;
    return View.open(await this.settings.browser(), this.scope, contender, port, options);
  }

  async troupeView(options?: ViewOptions) {
    return this.view(troupeContender(await this.troupe()), options);
  }

  /** One such page for each contender. */
  async views({ slow = false, keepingSessions = false } = {}) {
    const views: View[] = [];
    for (const contender of await this.contenders()) {
      if (contender.keepsSessions || !keepingSessions) views.push(await this.view(contender, { slow }));
    }
    return views;
  }
}

/** The same work in each contender's page, for `interleave`. */
export function inEach(views: View[], work: (view: View) => ReturnType<Trial>): Record<string, Trial> {
  return Object.fromEntries(views.map((view) => [view.contender.name, () => work(view)]));
}
