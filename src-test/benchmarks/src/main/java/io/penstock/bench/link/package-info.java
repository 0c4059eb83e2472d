/** A long link, made on loopback. */
@NullMarked
package io.penstock.bench.link;

import org.jspecify.annotations.NullMarked;
