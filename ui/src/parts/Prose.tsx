import { Plain } from "./Plain";

export function Prose({ text }: { text: string }) {
  return (
    text.trim() !== "" && (
      <p className="prose">
        <Plain>{text.trim()}</Plain>
      </p>
    )
  );
}
