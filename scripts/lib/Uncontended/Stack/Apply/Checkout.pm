package Uncontended::Stack::Apply::Checkout;

# The stack as commits in a git checkout or worktree.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use parent 'Uncontended::Stack::Apply::Plain';

use Uncontended::Sys::Command   qw(fail);
use Uncontended::Stack::Commits qw(commit_patches);
use Uncontended::Sys::Git       qw(git move_head require_idle try_git);

my $applied = 'refs/pg-uncontended';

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

	return $result if $result->{failed};

	move_head($self->{dir}, $result->{head}, 'pg-uncontended: apply');

	# Remember these very commits, so that undo can tell if they get amended.
	git($self->{dir},
		[ 'update-ref', "$applied/$result->{head}", $result->{head} ]);
	return $result;
}

sub undo ($self, @patches)
{
	my $dir = $self->{dir};
	my @ours = $self->our_commits or return $self->SUPER::undo(@patches);
	my $base = git($dir, [ qw(rev-parse --short), "$ours[-1]^" ]);
	my $top = substr $ours[0], 0, 12;
	my $count_to =
	  sub ($end) { git($dir, [ qw(rev-list --count), "$base..$end" ]) };
	my ($as_applied) =
	  try_git($dir, [ qw(rev-parse --verify), "$applied/$ours[0]" ]);

	fail(
		"$dir has commits of yours among those of the stack",
		"Drop the others with \"git rebase -i $base\"."
	) if $count_to->($top) != @ours;
	fail("$dir has commits of yours on top of the stack",
		"Take the stack out from under them: git rebase --onto $base $top")
	  if $count_to->('HEAD') != @ours;
	fail(
		"the stack's commits in $dir are not as \"make apply\" left them, and may hold your work",
		"If they do not, drop them with \"git reset --keep $base\"."
	) unless $as_applied;
	move_head($dir, $base, 'pg-uncontended: unapply');
	git($dir, [ qw(update-ref -d), "$applied/$ours[0]" ]);
	return;
}

# Patched without commits of ours: the user's history is theirs to rewrite.
sub restore ($self, $state)
{
	fail("the stack in $self->{dir} is part of your own commits",
		'Revert those commits with git.')
	  unless $self->SUPER::has_our_changes
	  || git($self->{dir}, [ qw(status --porcelain --), keys %$state ]);
	return $self->SUPER::restore($state);
}

1;
