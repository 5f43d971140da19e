/** What a method reaches, and so which limited tokens may call it. */
export type Reach =
  /** The session of its `session_id`. */
  | "session"
  /** That session, and makes another in its project. */
  | "successor"
  /** The project of its `project_id`, which for a limited token may be left out. */
  | "project"
  /** Whatever the caller may see: its handler checks or filters. */
  | "own"
  /** Everything: not for a token that is limited to a project or session. */
  | "all";

export type Rule = readonly [needs: "read" | "write", reach: Reach];

/** What each method needs of a token. One that is not here is closed to every limited token. */
export const POLICY: Readonly<Record<string, Readonly<Record<string, Rule>>>> = {
  "troupe.v1.SessionService": {
    CreateSession: ["write", "project"],
    GetSession: ["read", "session"],
    ListSessions: ["read", "own"],
    WatchSessions: ["read", "own"],
    RenameSession: ["write", "session"],
    SendInput: ["write", "session"],
    ResizeSession: ["write", "session"],
    StopSession: ["write", "session"],
    RestartSession: ["write", "successor"],
    RemoveSession: ["write", "session"],
    ReadScreen: ["read", "session"],
    Wait: ["read", "session"],
    StreamEvents: ["read", "session"],
    // A read-only viewer's input is refused, and its size ignored.
    Attach: ["read", "own"],
    CountSequences: ["read", "session"],
  },
  "troupe.v1.AgentService": {
    // These two look wherever the request's environment points.
    ListProviders: ["write", "project"],
    ListSkills: ["write", "project"],
    Prompt: ["write", "session"],
    SaveImage: ["write", "session"],
  },
  "troupe.v1.CommandService": {
    RunCommand: ["write", "session"],
    StreamCommand: ["write", "session"],
    WaitCommand: ["read", "session"],
    InterruptCommand: ["write", "session"],
    ReadOutput: ["read", "session"],
  },
  "troupe.v1.ProjectService": {
    OpenProject: ["write", "all"],
    ListProjects: ["read", "own"],
    WatchProjects: ["read", "own"],
    RemoveProject: ["write", "all"],
  },
  "troupe.v1.WorktreeService": {
    ListWorktrees: ["read", "project"],
    WatchWorktrees: ["read", "project"],
    ListBranches: ["read", "project"],
    CreateWorktree: ["write", "project"],
    UpdateWorktree: ["write", "project"],
    DiffWorktree: ["read", "project"],
    MergeWorktree: ["write", "project"],
    RemoveWorktree: ["write", "project"],
  },
  "troupe.v1.LedgerService": {
    ListRecords: ["read", "own"],
    GetRecord: ["read", "own"],
    WatchRecords: ["read", "own"],
  },
  "troupe.v1.ExportService": { Export: ["read", "session"] },
  "troupe.page.v1.ReplayService": { GetTimeline: ["read", "session"], Replay: ["read", "session"] },
  "troupe.v1.AccessService": {
    CreateLink: ["write", "all"],
    RedeemLink: ["read", "own"],
    CreateToken: ["write", "all"],
    ListTokens: ["write", "all"],
    RevokeToken: ["write", "all"],
  },
  "troupe.v1.DaemonService": {
    GetDaemon: ["read", "own"],
    Shutdown: ["write", "all"],
  },
  "troupe.v1.InspectService": {
    ListActors: ["read", "all"],
    WatchActors: ["read", "all"],
  },
  "troupe.page.v1.TabService": {
    SyncWindow: ["read", "own"],
    // It takes another window's tabs.
    RecallWindow: ["write", "all"],
    PeekScreen: ["read", "session"],
  },
  "grpc.health.v1.Health": { Check: ["read", "own"], Watch: ["read", "own"] },
  "grpc.reflection.v1.ServerReflection": { ServerReflectionInfo: ["read", "own"] },
  "grpc.reflection.v1alpha.ServerReflection": { ServerReflectionInfo: ["read", "own"] },
};
