export { serveUntilStopped as default } from './up.js';
