import { useState } from "react";
import { useCall } from "../api/queries";
import { findRequest } from "./states";

/**
 * The request in view. It stays in view when it ends by itself, so that the person learns why;
 * once they decide it, the next that waits takes its place.
 */
export function useQueue() {
  const { data: requests, error } = useCall("pending", {});
  const [chosen, choose] = useState<{ token: string; decided?: boolean }>();
  const held = findRequest(requests, chosen?.token);
  const next = requests?.pending[0];
  const shown = (held && !(chosen?.decided && next) ? held : next) ?? requests?.running[0];
  if (shown && shown.confirm_token !== chosen?.token) choose({ token: shown.confirm_token });
  return {
    requests,
    error,
    shown,
    show: (token: string) => choose({ token }),
    moveOn: () => shown && choose({ token: shown.confirm_token, decided: true }),
  };
}
