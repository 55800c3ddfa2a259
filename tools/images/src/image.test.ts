import { expect, test } from 'vitest';
import { parseName } from './image.ts';

test.for([
  ['busybox', 'library/busybox', 'latest'],
  ['zookeeper:3.9.4', 'library/zookeeper', '3.9.4'],
  ['pravega/zookeeper:0.2.15', 'pravega/zookeeper', '0.2.15'],
  ['registry.example/team/app:v1', 'team/app', 'v1'],
  ['localhost:5000/app', 'app', 'latest'],
] as const)('a mirror is asked for %s as %s:%s', ([name, repository, tag]) => {
  expect(parseName(name)).toEqual({ repository, tag });
});

test.for(['', 'Upper', 'app:', 'app@sha256:00'])('refuses the name "%s"', (name) => {
  expect(() => parseName(name)).toThrow('not an image name');
});
