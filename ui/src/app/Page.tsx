import { type ReactNode, useId } from "react";

/** A screen of one scrolling column. */
export function Page({ title, footer, children }: { title: string; footer?: ReactNode; children: ReactNode }) {
  return (
    <>
      <div className="scroll grow">
        <div className="page">
          <h1>{title}</h1>
          {children}
        </div>
      </div>
      {footer}
    </>
  );
}

type SectionProps = { title: string; about?: string; controls?: ReactNode; children?: ReactNode };

export function Section({ title, about, controls, children }: SectionProps) {
  const heading = useId();
  return (
    <section className="stack" aria-labelledby={heading}>
      <div className="row wrap section-head">
        <div>
          <h2 id={heading}>{title}</h2>
          {about && <p className="muted">{about}</p>}
        </div>
        {controls}
      </div>
      {children}
    </section>
  );
}
