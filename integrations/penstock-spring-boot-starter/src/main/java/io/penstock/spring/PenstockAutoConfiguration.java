package io.penstock.spring;

import io.penstock.Node;
import io.rsocket.core.RSocketServer;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.AnyNestedCondition;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnProperty;
import org.springframework.boot.autoconfigure.condition.ConditionalOnSingleCandidate;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.boot.rsocket.autoconfigure.RSocketProperties;
import org.springframework.boot.rsocket.server.RSocketServerCustomizer;
import org.springframework.boot.ssl.SslBundles;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Conditional;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Import;
import org.springframework.core.env.ConfigurableEnvironment;
import org.springframework.messaging.rsocket.annotation.support.RSocketMessageHandler;

/**
 * Makes a {@link Node} and its clients from {@link PenstockProperties}, and starts and drains it.
 */
@AutoConfiguration
@EnableConfigurationProperties(PenstockProperties.class)
@Import(ClientRegistrar.class)
public final class PenstockAutoConfiguration {
  PenstockAutoConfiguration() {}

  @Bean
  @ConditionalOnMissingBean
  Node penstockNode(
      PenstockProperties properties,
      ObjectProvider<SslBundles> bundles,
      ObjectProvider<NodeCustomizer> customizers) {
    Node.Builder node = Node.builder();
    NodeProperties.apply(properties, node);
    BundleTls.apply(properties, bundles, node);
    customizers.orderedStream().forEach(customizer -> customizer.customize(node));
    return node.build();
  }

  @Bean
  @ConditionalOnMissingBean(name = "penstockLifecycle")
  @Conditional(HasNodeToRun.class)
  NodeLifecycle penstockLifecycle(
      Node node,
      PenstockProperties properties,
      ObjectProvider<NodeLifecycle.RSocketHandlers> rsocket,
      ConfigurableEnvironment environment) {
    return new NodeLifecycle(node, properties, rsocket.getIfAvailable(), environment);
  }

  @Bean
  UnknownPropertyCheck penstockPropertyCheck(ApplicationContext context) {
    return new UnknownPropertyCheck(context);
  }

  /** With several nodes and none primary, an address fails the start and is not passed over. */
  static final class HasNodeToRun extends AnyNestedCondition {
    HasNodeToRun() {
      super(ConfigurationPhase.REGISTER_BEAN);
    }

    @ConditionalOnSingleCandidate(Node.class)
    static final class OneNode {}

    @ConditionalOnProperty("penstock.server.address")
    static final class Listens {}

    @ConditionalOnProperty("penstock.rsocket.server.address")
    static final class ServesRSocket {}
  }

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnClass({RSocketServer.class, RSocketMessageHandler.class, RSocketProperties.class})
  @ConditionalOnProperty("penstock.rsocket.server.address")
  @EnableConfigurationProperties(RSocketProperties.class)
  static class RSocketConfiguration {
    @Bean
    RSocketServing penstockRSocketServing(
        RSocketMessageHandler handler,
        RSocketProperties boot,
        PenstockProperties properties,
        ObjectProvider<RSocketServerCustomizer> customizers) {
      return new RSocketServing(
          handler, boot.getServer(), properties, customizers.orderedStream().toList());
    }
  }
}
