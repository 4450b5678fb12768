import "./theme.css";
import { callQuery, queries } from "./api/queries";
import { Prompt } from "./approvals/Prompt";
import { mount } from "./mount";

/** With all that it shows at hand, the prompt is laid out once. What fails here is shown when the page asks again. */
async function fetchFirstRequest() {
  const first = (await queries.fetchQuery(callQuery("pending", {}))).pending[0];
  if (first) await queries.fetchQuery(callQuery("preview", { confirm_token: first.confirm_token }));
}

const fonts = ["Inter Variable", "JetBrains Mono Variable"].map((family) => document.fonts.load(`1em "${family}"`));

mount(<Prompt />, () => Promise.allSettled([fetchFirstRequest(), ...fonts]));
