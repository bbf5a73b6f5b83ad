// Preloaded into an operator. On SIGUSR2 it prints the most CPU time that has passed between two timers since the last.
import process from 'node:process';
import { setInterval } from 'node:timers';

function cpuMs() {
  const { user, system } = process.threadCpuUsage();
  return (user + system) / 1000;
}

let [last, longest] = [cpuMs(), 0];
setInterval(() => {
  const now = cpuMs();
  [last, longest] = [now, Math.max(longest, now - last)];
}, 5).unref();

process.on('SIGUSR2', () => {
  process.stdout.write(`longest stall ${Math.round(longest)}\n`);
  longest = 0;
});
