package Uncontended::Apply::Checkout;

# The stack as commits in a git checkout or worktree.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use parent 'Uncontended::Apply::Plain';

use Uncontended::Command qw(fail);
use Uncontended::Git     qw(commit_patches git move_head require_idle);

sub new ($class, $dir)
{
	require_idle($dir);
	return $class->SUPER::new($dir);
}

# The files as git sees them, whatever core.autocrlf did to them.
sub files_for ($self, @patches)
{
	my $state = $self->SUPER::files_for(@patches);

	if ($self->our_commits)
	{
		s/\r\n/\n/g for grep { defined } values %$state;
	}
	return $state;
}

sub our_commits ($self)
{
	$self->{commits} //= [
		split /\n/,
		git($self->{dir},
			[qw(rev-list --first-parent --grep=^Stack-patch: HEAD)])
	];
	return @{ $self->{commits} };
}

sub has_our_changes ($self)
{
	return $self->our_commits || $self->SUPER::has_our_changes;
}

sub apply ($self, @patches)
{
	my $result = commit_patches($self->{dir}, 'HEAD', @patches);

	move_head($self->{dir}, $result->{head}, 'pg-uncontended: apply')
	  unless $result->{failed};
	return $result;
}

sub undo ($self)
{
	my $dir = $self->{dir};
	my @ours = $self->our_commits or return $self->SUPER::undo;
	my $base = git($dir, [ qw(rev-parse --short), "$ours[-1]^" ]);
	my $top = substr $ours[0], 0, 12;

	fail("$dir has commits of yours on top of the stack",
		"Take the stack out from under them: git rebase --onto $base $top")
	  if git($dir, [ qw(rev-list --count), "$base..HEAD" ]) != @ours;
	move_head($dir, $base, 'pg-uncontended: unapply');
	say "The commits taken off end at $top";
	return;
}

# Patched without commits of ours: the user's history is theirs to rewrite.
sub restore ($self, $state)
{
	fail(
		"the stack in $self->{dir} is part of your own commits",
		'Revert those commits with git.')
	  unless $self->SUPER::has_our_changes
	  || git($self->{dir}, [ qw(status --porcelain --), keys %$state ]);
	return $self->SUPER::restore($state);
}

1;
