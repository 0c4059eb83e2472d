/** RSocket over Penstock: a client and a server transport for rsocket-java. */
@NullMarked
package io.penstock.rsocket;

import org.jspecify.annotations.NullMarked;
