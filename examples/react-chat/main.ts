// After `npm run build`: BELAY_MODEL=deepseek:deepseek-flash npx jiti examples/react-chat/main.ts
import { startApp } from "./app.ts";

const { url } = await startApp(process.env.BELAY_MODEL ?? "fake:fake", 4100);
console.log(`Open ${url}`);
