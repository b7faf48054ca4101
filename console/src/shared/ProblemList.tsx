import { Anchor } from "@mantine/core";
import { IconAlertCircleFilled, IconAlertTriangleFilled } from "@tabler/icons-react";
import type { ReactNode } from "react";

import type { Api } from "../api/client";

export const isWarning = (problem: Api["Problem"]): boolean => problem.code === "warning";

type Props = {
  problems: Api["Problem"][];
  onOpen?: (problem: Api["Problem"]) => void;
  hidesNode?: boolean;
};

export function ProblemList({ problems, onOpen, hidesNode }: Props) {
  return (
    <ul className="problems">
      {problems.map((problem, index) => {
        const { code, message, hint, nodes, position, data } = problem;
        const Picture = isWarning(problem) ? IconAlertTriangleFilled : IconAlertCircleFilled;
        const opening = (text: string): ReactNode =>
          onOpen ? (
            <Anchor component="button" inherit onClick={() => onOpen(problem)}>
              {text}
            </Anchor>
          ) : (
            text
          );
        const path = nodes.slice(hidesNode ? 1 : 0).join(" › ");
        return (
          <li key={index} data-tone={isWarning(problem) ? "wary" : "bad"}>
            <Picture size={16} role="img" aria-label={isWarning(problem) ? "Warning" : "Error"} />
            <div>
              <p>
                {path && <b>{opening(path)}: </b>}
                {code === "unsupported" && "unsupported: "}
                {message}
              </p>
              {data && (
                <p>
                  The row:{" "}
                  <code>
                    {data.file}
                    {data.line ? `, line ${data.line}` : ""}
                  </code>
                </p>
              )}
              {hint && <p className="muted">Hint: {hint}</p>}
            </div>
            {position && !hidesNode && (
              <code className="muted">
                {opening(position.line ? `${position.file}:${position.line}` : position.file)}
              </code>
            )}
          </li>
        );
      })}
    </ul>
  );
}
