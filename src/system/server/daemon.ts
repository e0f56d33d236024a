// The background supervisor's entry. Its one argument is the backend, as JSON.
import { Home } from '../store/home.js';
import { type Backend, supervise } from './supervisor.js';

const stop = new AbortController();
for (const name of ['SIGTERM', 'SIGINT']) process.on(name, () => stop.abort());
await supervise(new Home(process.env), process.env, JSON.parse(String(process.argv[2])) as Backend, stop.signal);
process.exit(0);
