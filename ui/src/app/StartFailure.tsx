import { shell } from "../api/tauri";
import { Button } from "../parts/controls";
import { Problem } from "../parts/Notice";

export function StartFailure({ error, onRetry }: { error: Error; onRetry: () => void }) {
  return (
    <main className="start-failure stack">
      <h1>Belay could not start</h1>
      <p className="muted">This app is recording nothing until it does. It has not touched your projects.</p>
      <Problem error={error} />
      <div className="row end">
        <Button onClick={shell.quit}>Quit</Button>
        <Button className="primary" onClick={() => onRetry()}>
          Try again
        </Button>
      </div>
    </main>
  );
}
