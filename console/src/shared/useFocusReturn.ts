import { useEffect, useState } from "react";

/** When its component goes, the focus goes back to where it was, unless something else has taken it. */
export function useFocusReturn(): void {
  const [opener] = useState(document.activeElement);
  useEffect(
    () => () => {
      if (opener instanceof HTMLElement && document.activeElement === document.body)
        opener.focus({ preventScroll: true });
    },
    [opener],
  );
}
