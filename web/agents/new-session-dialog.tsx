import {
  type KeyboardEvent,
  type ReactElement,
  type SyntheticEvent,
  useEffect,
  useId,
  useRef,
  useState,
} from "react";
import { errorMessage } from "../../proto/errors.js";
import type { Provider } from "../../proto/gen/troupe/v1/agent_service_pb.js";
import { Profile } from "../../proto/gen/troupe/v1/session_pb.js";
import { SessionService } from "../../proto/gen/troupe/v1/session_service_pb.js";
import { load, save } from "../platform.js";
import { useStore } from "../store.js";
import type { SessionRequest } from "../tabs/tab.js";
import type { Workspace } from "../tabs/workspace.js";
import { sessionTheme } from "../terminal/renderer.js";
import { closeDialog, Dialog, DialogTitle } from "../ui/dialog.js";
import { Select, Suggestions, VERBATIM } from "../ui/fields.js";
import { lists } from "../worktrees/lists.js";
import { notifies, setNotifications } from "./attention.js";
import { useChoices } from "./use-choices.js";

const KEY: string = "troupe.provider";
/** Each profile's name, what it does, and what its text is for. */
const PROFILES: ReadonlyMap<Profile, readonly [name: string, hint: string, text: string]> = new Map([
  [Profile.AGENT, ["Agent", "The provider's own interface.", "First prompt"]],
  [
    Profile.WORKTREE_AGENT,
    ["Worktree agent", "An agent on a branch of its own, in a folder of its own.", "First prompt"],
  ],
  [Profile.PLANNING, ["Planning", "An agent in its planning or read-only mode.", "First prompt"]],
  [
    Profile.GOAL,
    ["Goal", "An agent with an objective. One that already runs here is shown instead.", "Goal"],
  ],
  [Profile.SKILL, ["Skill", "An agent that runs one of its skills.", "Arguments"]],
  [Profile.TERMINAL, ["Terminal", "Your shell.", ""]],
] as const);

export default function NewSessionDialog({ workspace }: { workspace: Workspace }): ReactElement {
  const projects = useStore(workspace.services.catalog, (catalog) => catalog.projects);
  const [projectId, setProjectId] = useState(
    () => workspace.layout.get().active?.local.get().session?.projectId ?? projects[0]?.id ?? "",
  );
  const [profile, setProfile] = useState(Profile.AGENT);
  const [providerName, setProviderName] = useState(() => load<{ name: string }>(localStorage, KEY).name);
  const [skillName, setSkillName] = useState("");
  const [typedBranch, setBranch] = useState("");
  const [text, setText] = useState("");
  const [notify, setNotify] = useState(notifies);
  const [start, setStart] = useState({ busy: false, error: "" });
  const form = useRef<HTMLFormElement>(null);
  const id = useId();
  useEffect(() => form.current?.querySelector("textarea")?.focus(), []);

  const git = projects.find((project) => project.id === projectId)?.git ?? false;
  const branch = git ? typedBranch.trim() : "";
  const worktrees = useStore(lists, (all) => all[projectId]?.worktrees) ?? [];
  const existing = worktrees.find((worktree) => branch && worktree.branch === branch);
  const {
    providers = [],
    skills: allSkills = [],
    error,
  } = useChoices(workspace, projectId, existing?.path ?? "");
  const provider =
    providers.find(({ name }) => name === providerName) ??
    providers.find(({ installed }) => installed) ??
    providers[0];
  const skills = allSkills.filter((skill) => skill.provider === provider?.name);
  const skill = skills.find(({ name }) => name === skillName) ?? skills[0];
  const [, hint, textLabel] = PROFILES.get(profile) ?? [];
  const isAgent = profile !== Profile.TERMINAL;
  const obstacle = isAgent ? (error ?? obstacleTo(profile, provider, skills.length)) : "";
  const ready = !start.busy && !obstacle && (!isAgent || provider !== undefined);

  const submit = async (event: SyntheticEvent): Promise<void> => {
    event.preventDefault();
    if (!ready) return;
    const request: SessionRequest = { projectId, profile, worktree: branch };
    if (isAgent) Object.assign(request, { provider: provider?.name, prompt: text });
    if (profile === Profile.SKILL) request.skill = skill?.name;
    setStart({ busy: true, error: "" });
    try {
      // Here and not in a new tab, so that a refusal leaves the prompt in its field.
      const sessionId = await createSession(workspace, request);
      if (isAgent) save(localStorage, KEY, { name: provider?.name });
      // If the dialog was closed meanwhile, the person has gone on to something else.
      if (!form.current) return;
      closeDialog();
      workspace.openSession(sessionId, "new");
    } catch (refusal) {
      setStart({ busy: false, error: errorMessage(refusal) });
    }
  };
  const submitOnKey = ({ key, ctrlKey, metaKey }: KeyboardEvent): void => {
    if (key === "Enter" && (ctrlKey || metaKey)) form.current?.requestSubmit();
  };

  return (
    <Dialog label="New session" className="worktree-dialog new-session">
      <form ref={form} className="dialog-content fields" onSubmit={submit} onKeyDown={submitOnKey}>
        <DialogTitle>New session</DialogTitle>
        <fieldset className="profiles" aria-label="Profile" aria-describedby={`${id}-hint`}>
          {[...PROFILES].map(([value, [name]]) => (
            <label key={value} className="choice">
              <input
                type="radio"
                name="profile"
                checked={value === profile}
                disabled={value === Profile.WORKTREE_AGENT && !git}
                onChange={() => setProfile(value)}
              />
              {name}
            </label>
          ))}
        </fieldset>
        <p id={`${id}-hint`} className="quiet">
          {hint}
        </p>
        {projects.length > 1 && (
          <Select
            label="Project"
            value={projectId}
            onChange={setProjectId}
            options={projects.map((each) => [each.id, each.name])}
          />
        )}
        {isAgent && (
          <Select
            label="Provider"
            value={provider?.name}
            onChange={setProviderName}
            options={providers.map(({ name, installed }) => [
              name,
              installed ? name : `${name} (not installed)`,
            ])}
          />
        )}
        {profile === Profile.SKILL && skill && (
          <>
            <Select
              label="Skill"
              value={skill.name}
              onChange={setSkillName}
              options={skills.map(({ name }) => [name, name])}
            />
            <p className="quiet">{skill.description}</p>
          </>
        )}
        {git && (
          <label>
            Worktree
            <input
              {...VERBATIM}
              list={`${id}-branches`}
              placeholder={
                profile === Profile.WORKTREE_AGENT
                  ? "A branch; by default a new one"
                  : "A branch; by default the project's own folder"
              }
              value={typedBranch}
              onChange={({ target }) => setBranch(target.value)}
            />
            <Suggestions id={`${id}-branches`} names={worktrees.flatMap((each) => each.branch || [])} />
          </label>
        )}
        {isAgent && (
          <>
            <label htmlFor={`${id}-text`}>{textLabel}</label>
            <textarea
              id={`${id}-text`}
              rows={4}
              required={profile === Profile.GOAL}
              value={text}
              onChange={({ target }) => setText(target.value)}
            />
          </>
        )}
        {(obstacle || start.error) && (
          <p className="refusal" role="alert">
            {obstacle || start.error}
          </p>
        )}
        <div className="row">
          <label className="choice">
            <input
              type="checkbox"
              checked={notify}
              onChange={() => void setNotifications(workspace, !notify).then(setNotify)}
            />
            Notify me when an agent needs me or finishes
          </label>
          <button type="submit" className="button primary" disabled={!ready}>
            {start.busy ? "Starting…" : "Start"}
          </button>
        </div>
      </form>
    </Dialog>
  );
}

function obstacleTo(profile: Profile, provider: Provider | undefined, skills: number): string {
  if (!provider) return "";
  const { name, installed, install, command, profiles } = provider;
  if (!installed) return `${command} was not found.${install ? ` Install it with: ${install}` : ""}`;
  if (!profiles.includes(profile)) return `${name} cannot serve this profile.`;
  return profile === Profile.SKILL && skills === 0
    ? `${name} finds no skill in this project or your home.`
    : "";
}

/** It starts at the grid of the terminal in view, which its own tab will have. */
async function createSession(workspace: Workspace, request: SessionRequest): Promise<string> {
  const room = workspace.layout.get().active?.view?.renderer.room;
  const whole = { ...request, ...room, theme: sessionTheme() };
  return (await workspace.services.connection.client(SessionService).createSession(whole)).session?.id ?? "";
}
