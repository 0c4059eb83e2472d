package io.penstock.spark;

import java.io.IOException;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.spark.ExecutorDeadException;
import org.apache.spark.SparkEnv;
import org.apache.spark.rpc.RpcAddress;
import org.apache.spark.rpc.RpcCallContext;
import org.apache.spark.rpc.RpcEndpoint;
import org.apache.spark.rpc.RpcEndpointRef;
import org.apache.spark.rpc.RpcEnv;
import org.apache.spark.util.RpcUtils;
import reactor.core.publisher.Mono;
import scala.PartialFunction;
import scala.jdk.javaapi.FutureConverters;
import scala.reflect.ClassTag;
import scala.runtime.AbstractPartialFunction;
import scala.runtime.BoxedUnit;

/**
 * Where each executor's node listens. The driver keeps the table, and is asked over Spark's RPC.
 * Messages are strings, because the RPC's class loader does not see a jar from {@code --jars}.
 */
final class AddressDirectory {
  private static final String NAME = "PenstockShuffle";
  private static final String UNKNOWN = "";
  private static final ClassTag<String> STRING = ClassTag.apply(String.class);

  private final RpcEndpointRef driver;

  AddressDirectory(SparkEnv env) {
    driver = RpcUtils.makeDriverRef(NAME, env.conf(), env.rpcEnv());
  }

  static void serve(RpcEnv driver) {
    driver.setupEndpoint(NAME, new Table(driver));
  }

  void register(String executorId, String address) {
    driver.askSync(new String[] {executorId, address}, STRING);
  }

  /** Fails with {@link ExecutorDeadException} for one that has left, which Spark does not retry. */
  Mono<String> addressOf(String executorId) {
    return Mono.fromCompletionStage(() -> FutureConverters.asJava(driver.ask(executorId, STRING)))
        .onErrorMap(e -> new IOException("cannot ask the driver for executor " + executorId, e))
        .filter(address -> !address.equals(UNKNOWN))
        .switchIfEmpty(
            Mono.error(() -> new ExecutorDeadException("executor " + executorId + " has left")));
  }

  private record Entry(String address, RpcAddress connection) {}

  private static final class Table implements RpcEndpoint {
    private final RpcEnv rpcEnv;
    private final Map<String, Entry> entries = new ConcurrentHashMap<>();

    Table(RpcEnv rpcEnv) {
      this.rpcEnv = rpcEnv;
    }

    @Override
    public RpcEnv rpcEnv() {
      return rpcEnv;
    }

    @Override
    public PartialFunction<Object, BoxedUnit> receiveAndReply(RpcCallContext call) {
      return new AbstractPartialFunction<>() {
        @Override
        public boolean isDefinedAt(Object message) {
          return message instanceof String || message instanceof String[];
        }

        @Override
        public BoxedUnit apply(Object message) {
          if (message instanceof String[] registration) {
            entries.put(registration[0], new Entry(registration[1], call.senderAddress()));
            call.reply(registration[1]);
          } else {
            Entry entry = entries.get((String) message);
            call.reply(entry == null ? UNKNOWN : entry.address());
          }
          return BoxedUnit.UNIT;
        }
      };
    }

    /** Spark's scheduler gives an executor up on this same event. */
    @Override
    public void onDisconnected(RpcAddress connection) {
      entries.values().removeIf(entry -> entry.connection().equals(connection));
    }
  }
}
