import { claudeCode } from "./claude-code.ts";
import { cline } from "./cline.ts";
import { codex } from "./codex.ts";
import { copilot } from "./copilot.ts";
import { gemini } from "./gemini.ts";
import { opencode } from "./opencode.ts";

export const FIRST_THREE = [claudeCode, codex, gemini];
/** Those that this run tests. */
export const PRODUCTS = process.env.BELAY_ALL_ASSISTANTS ? [...FIRST_THREE, opencode, copilot, cline] : FIRST_THREE;
