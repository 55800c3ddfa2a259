import { join } from 'node:path';
import { debianPackages, debianSource } from '@quintet/debian';
import { systemLayers } from './base-images.ts';
import { type Image, STANDARD_PATH } from './image.ts';
import { buildLayer, type Layer } from './layer.ts';
import { mavenJars } from './maven.ts';

const VERSION = '3.9.4';
const HOME = `/apache-zookeeper-${VERSION}-bin`;
const JAVA_HOME = '/usr/lib/jvm/default-java';
const USER = 1000;

const PACKAGES = [
  'default-jre-headless',
  'bash',
  'dash',
  'coreutils',
  'findutils',
  'grep',
  'sed',
  'mawk',
  'hostname',
  'libc-bin',
  'procps',
  'netcat-openbsd',
];

// ZooKeeper leaves everything after the first two to whoever assembles a server. Versions are its own POM's.
const JARS = [
  `org.apache.zookeeper:zookeeper:${VERSION}`,
  `org.apache.zookeeper:zookeeper-prometheus-metrics:${VERSION}`,
  'org.eclipse.jetty:jetty-server:9.4.57.v20241219',
  'org.eclipse.jetty:jetty-servlet:9.4.57.v20241219',
  'org.eclipse.jetty:jetty-client:9.4.57.v20241219',
  'com.fasterxml.jackson.core:jackson-databind:2.15.2',
  'ch.qos.logback:logback-classic:1.3.15',
  'io.dropwizard.metrics:metrics-core:4.1.12.1',
  'org.xerial.snappy:snappy-java:1.1.10.5',
  'commons-cli:commons-cli:1.5.0',
  'jline:jline:2.14.6',
];

const ENV = {
  PATH: `${STANDARD_PATH}:${HOME}/bin`,
  JAVA_HOME,
  LANG: 'C.UTF-8',
  ZOOCFGDIR: '/conf',
  ZOO_CONF_DIR: '/conf',
  ZOO_DATA_DIR: '/data',
  ZOO_DATA_LOG_DIR: '/datalog',
  ZOO_LOG_DIR: '/logs',
  // Tests start many short-lived servers on few cores.
  JAVA_TOOL_OPTIONS: '-XX:TieredStopAtLevel=1 -XX:+NeverActAsServerClassMachine',
};

/**
 * `zookeeper:3.9.4`, for tests: the stock image's paths, user and scripts around Apache's jars.
 * It lacks the stock entry point, so a pod brings its own `zoo.cfg` and `myid`.
 */
export async function zookeeperImage(): Promise<Image> {
  const layers = await Promise.all([javaLayer(), systemLayers({ zookeeper: USER }), serverLayer()]);
  return {
    name: `zookeeper:${VERSION}`,
    layers: layers.flat(),
    config: {
      Cmd: ['zkServer.sh', 'start-foreground'],
      Env: Object.entries(ENV).map(([name, value]) => `${name}=${value}`),
      WorkingDir: HOME,
    },
  };
}

async function javaLayer(): Promise<Layer> {
  return buildLayer({
    copy: { '/': await debianPackages(PACKAGES) },
    link: { '/usr/bin/java': `${JAVA_HOME}/bin/java`, '/usr/bin/awk': 'mawk', '/usr/bin/nc': 'nc.openbsd' },
  });
}

async function serverLayer(): Promise<Layer> {
  // The binary package replaces zkEnv.sh with fixed paths that ignore --config and the heap settings.
  const [source, jars] = await Promise.all([debianSource('zookeeper', ['bin', 'conf']), mavenJars(JARS)]);
  return buildLayer({
    copy: { [`${HOME}/bin`]: join(source, 'bin'), [`${HOME}/lib`]: jars, '/conf': join(source, 'conf') },
    folders: ['/data', '/datalog', '/logs'],
    owner: USER,
  });
}
