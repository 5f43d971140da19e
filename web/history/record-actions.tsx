import { ClipboardCopy, Play, Repeat } from "lucide-react";
import type { ReactElement } from "react";
import type { Record as LedgerRecord } from "../../proto/gen/troupe/v1/ledger_pb.js";
import { IconButton } from "../ui/icon-button.js";
import type { PaneProps } from "../ui/pane.js";
import { copyOutput, isRunnable, runAgain } from "./actions.js";
import { openReplay } from "./open.js";

export interface RecordProps extends PaneProps {
  readonly record: LedgerRecord;
}

export function RecordActions({
  workspace,
  tab,
  record,
  labelled,
}: RecordProps & { labelled?: boolean }): ReactElement {
  return (
    <>
      <IconButton
        icon={ClipboardCopy}
        label="Copy output"
        labelled={labelled}
        onClick={() => void copyOutput(workspace, tab, record)}
      />
      {isRunnable(record) && (
        <IconButton
          icon={Repeat}
          label="Run again"
          hint="in this tab's present directory"
          labelled={labelled}
          data-writes
          onClick={() => void runAgain(workspace, tab, record)}
        />
      )}
      <IconButton
        icon={Play}
        label="Replay from here"
        labelled={labelled}
        onClick={() => openReplay(record.sessionId, record.startOffset)}
      />
    </>
  );
}
