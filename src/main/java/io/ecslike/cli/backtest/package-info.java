/** The {@code backtest} command: replays a spot price history against a service's spot rules. */
@NullMarked
package io.ecslike.cli.backtest;

import org.jspecify.annotations.NullMarked;
