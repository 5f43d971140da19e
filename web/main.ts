// Asks for the screens, signs in and connects while the browser is still fetching and compiling the rest of the page.
import { Connection } from "./link/connection.js";
import { peekAt } from "./link/peek.js";
import { type Invitation, takeInvitation } from "./link/sign-in.js";
import { loadLayout } from "./tabs/saved-layout.js";

peekAt(loadLayout().shown ?? []);
const connection: Connection = new Connection();
const invitation: Invitation | undefined = takeInvitation();
void connection.connect(invitation?.code);
window.troupe = { terminal: undefined, actors: [] };
const { startPage } = await import("./page.js");
await startPage(connection, invitation);
