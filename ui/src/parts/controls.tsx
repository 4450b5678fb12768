import { useMutation } from "@tanstack/react-query";
import { Copy, type LucideIcon, Check as Tick } from "lucide-react";
import type { ComponentProps, ReactNode } from "react";
import { shell } from "../api/tauri";

export function Button(props: ComponentProps<"button">) {
  return <button type="button" {...props} />;
}

export function IconButton({
  icon: Icon,
  label,
  ...rest
}: { icon: LucideIcon; label: string } & ComponentProps<"button">) {
  return (
    <Button className="icon" aria-label={label} title={label} {...rest}>
      <Icon />
    </Button>
  );
}

export function CopyButton({ text, label }: { text: string; label: string }) {
  const copy = useMutation({ mutationFn: shell.copy });
  const said = copy.isSuccess ? "Copied" : (copy.error?.message ?? label);
  return (
    <IconButton
      icon={copy.isSuccess ? Tick : Copy}
      label={said}
      onClick={() => copy.mutate(text)}
      onBlur={copy.reset}
    />
  );
}

type CheckProps = { checked: boolean; onChange: (checked: boolean) => void; children: ReactNode };

export function Check({ checked, onChange, children }: CheckProps) {
  return (
    <label className="row">
      <input type="checkbox" checked={checked} onChange={(event) => onChange(event.target.checked)} />
      <span>{children}</span>
    </label>
  );
}

type ChoiceProps<T extends string> = {
  label: string;
  value: T;
  options: readonly (readonly [value: T, label: string])[];
  onChange: (value: T) => void;
};

export function Choice<T extends string>({ label, value, options, onChange }: ChoiceProps<T>) {
  return (
    <select aria-label={label} value={value} onChange={(event) => onChange(event.target.value as T)}>
      {options.map(([option, text]) => (
        <option key={option} value={option}>
          {text}
        </option>
      ))}
    </select>
  );
}

type TextBoxProps = { label: string; onChange: (value: string) => void } & Omit<ComponentProps<"input">, "onChange">;

export function TextBox({ label, onChange, ...rest }: TextBoxProps) {
  return (
    <input
      aria-label={label}
      placeholder={label}
      spellCheck={false}
      autoCapitalize="off"
      autoCorrect="off"
      onChange={(event) => onChange(event.target.value)}
      {...rest}
    />
  );
}

export function Form({ onSubmit, ...rest }: { onSubmit: () => void } & Omit<ComponentProps<"form">, "onSubmit">) {
  return (
    <form
      onSubmit={(event) => {
        event.preventDefault();
        onSubmit();
      }}
      {...rest}
    />
  );
}

/** A box that the keyboard can scroll. */
export function Scroll({ label, className = "", ...rest }: { label: string } & ComponentProps<"section">) {
  // biome-ignore lint/a11y/noNoninteractiveTabindex: WebKit gives a scrolling box no focus by itself
  return <section className={`scroll ${className}`} aria-label={label} tabIndex={0} {...rest} />;
}
