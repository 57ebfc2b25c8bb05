import js from '@eslint/js';

export default [
	js.configs.recommended,
	{
		rules: {
			'no-undef': 'off', // tsc knows the names of the browser and of Node.js.
			'curly': ['error', 'multi-line'],
			'eqeqeq': 'error',
			'no-shadow': 'error',
			'no-var': 'error',
			'prefer-const': ['error', { destructuring: 'all' }],
			// Names from a profile must stay text.
			'no-restricted-properties': [
				'error',
				...['innerHTML', 'outerHTML', 'insertAdjacentHTML'].map((property) => ({ property })),
			],
		},
	},
];
